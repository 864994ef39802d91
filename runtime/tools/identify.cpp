// Preprocessed, this says which compiler it is and what that builds for.
#if defined(__clang__)
torchart_family "Clang" __clang_major__ __clang_minor__ __clang_patchlevel__
#elif defined(_MSC_VER)
torchart_family "MSVC" _MSC_VER
#elif defined(__GNUC__)
torchart_family "GCC" __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
torchart_arch "aarch64"
#elif defined(__x86_64__) || defined(_M_X64)
torchart_arch "x86_64"
#elif defined(__i386__) || defined(_M_IX86)
torchart_arch "i686"
#endif

#if defined(__linux__)
torchart_os "linux"
#elif defined(__APPLE__)
torchart_os "macos"
#elif defined(_WIN32)
torchart_os "windows"
#endif

#if defined(_MSC_VER)
torchart_abi "msvc"
#endif
