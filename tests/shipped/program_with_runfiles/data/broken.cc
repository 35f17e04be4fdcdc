not C++
