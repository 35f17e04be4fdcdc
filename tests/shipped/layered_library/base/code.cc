#include "low/base.h"
int& Base() { static int n = Where() ? 1 : 0; return n; }
