#include <cstdio>
#include <core/core.h>
#include <core/inline.h>
#include <inline.h>
int main() { std::printf("%s %d %d %s", Core().c_str(), CORE_VERSION, kDetail, CORE_NAME); }
