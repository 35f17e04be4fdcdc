#include "low/base.h"
static int registered = Base() += 1000;
