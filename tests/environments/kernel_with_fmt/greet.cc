#include <cstdio>
#include <string>

std::string Words();

int main() { std::puts(Words().c_str()); }
