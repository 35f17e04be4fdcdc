#include "base/hidden.h"
#include "core/core.h"
std::string Core() { return std::to_string(Base() + Hidden()); }
