/* Preprocessed by each compiler that bzconf finds. Every line that survives is one answer. */
#if defined(__clang__)
bzconf_family clang
bzconf_version __clang_major__ __clang_minor__ __clang_patchlevel__
#elif defined(_MSC_VER)
bzconf_family msvc
bzconf_version _MSC_FULL_VER
#elif defined(__GNUC__) && !defined(__NVCOMPILER) && !defined(__INTEL_COMPILER)
bzconf_family gcc
bzconf_version __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__
#endif

#if defined(__apple_build_version__)
bzconf_apple __apple_build_version__
#endif

#if defined(_M_ARM64)
bzconf_machine arm64
#elif defined(_M_X64)
bzconf_machine x64
#endif

#if __has_include(<cstddef>)
#include <cstddef>
bzconf_library __GLIBCXX__ _LIBCPP_VERSION _MSVC_STL_UPDATE __GLIBC__ __GLIBC_MINOR__
#endif
