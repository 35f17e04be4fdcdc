#include "core/core.h"
auto kept = Core;
