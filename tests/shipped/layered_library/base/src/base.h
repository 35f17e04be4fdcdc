#pragma once
int& Base();
inline const char* Where() { return __FILE__; }
