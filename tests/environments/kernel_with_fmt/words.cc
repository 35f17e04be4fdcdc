#include <fmt/format.h>

std::string Words() {
#ifdef __clang__
  return fmt::format("clang {}, glibc 2.{}", __clang_major__, __GLIBC_MINOR__);
#else
  return fmt::format("gcc {}, glibc 2.{}", __GNUC__, __GLIBC_MINOR__);
#endif
}
