// Keeps a library that is built on a new Linux loadable on an old one. Every source includes it first.
// Without it, the compiler and linker choose the newest version of each function that has several.
#pragma once

#include <features.h>

#if defined(__GLIBC__) && defined(__x86_64__)
#define TORCHART_FIRST_GLIBC "@GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define TORCHART_FIRST_GLIBC "@GLIBC_2.17"
#endif

#if defined(TORCHART_FIRST_GLIBC)
// A name that a source does not use costs nothing.
#define TORCHART_BIND(name, to) __asm__(".symver " #name "," #to TORCHART_FIRST_GLIBC);
#define TORCHART_FIRST(name) TORCHART_BIND(name, name)
#define TORCHART_OWN extern "C" __attribute__((weak, visibility("hidden")))

#if __GLIBC_PREREQ(2, 27)
// Later versions only leave out System V's way of reporting errors.
#define TORCHART_MATH(name) TORCHART_FIRST(name) TORCHART_FIRST(name##f)
TORCHART_MATH(exp) TORCHART_MATH(exp2) TORCHART_MATH(exp10) TORCHART_MATH(log) TORCHART_MATH(log2)
TORCHART_MATH(log10) TORCHART_MATH(pow) TORCHART_MATH(hypot) TORCHART_MATH(fmod) TORCHART_MATH(remainder)
TORCHART_MATH(sqrt) TORCHART_MATH(acos) TORCHART_MATH(asin) TORCHART_MATH(atan2) TORCHART_MATH(acosh)
TORCHART_MATH(atanh) TORCHART_MATH(cosh) TORCHART_MATH(sinh)
#endif

#if __GLIBC_PREREQ(2, 32)
// With it, libstdc++'s headers skip atomic operations until a thread starts. Zero is always right.
TORCHART_OWN char torchart_single_threaded __asm__("__libc_single_threaded");
char torchart_single_threaded = 0;
#endif

#if __GLIBC_PREREQ(2, 33)
// Until then these were no functions of their own, so they go to the kernel.
#include <sys/syscall.h>
extern "C" long syscall(long, ...) noexcept;
#define TORCHART_STAT(name, parameters, ...) \
  TORCHART_OWN int torchart_##name parameters __asm__(#name); \
  int torchart_##name parameters { return static_cast<int>(syscall(__VA_ARGS__)); }
// -100 is AT_FDCWD, and 0x100 is AT_SYMLINK_NOFOLLOW.
TORCHART_STAT(stat, (const char* path, void* out), SYS_newfstatat, -100L, path, out, 0L)
TORCHART_STAT(lstat, (const char* path, void* out), SYS_newfstatat, -100L, path, out, 0x100L)
TORCHART_STAT(fstat, (int file, void* out), SYS_fstat, long{file}, out)
#endif

#if __GLIBC_PREREQ(2, 34)
// These have moved into libc from libpthread and libdl, which CMakeLists.txt links for older systems.
TORCHART_FIRST(dlopen) TORCHART_FIRST(dlsym) TORCHART_FIRST(dlclose) TORCHART_FIRST(dlerror) TORCHART_FIRST(dladdr)
TORCHART_FIRST(pthread_create) TORCHART_FIRST(pthread_join) TORCHART_FIRST(pthread_detach)
TORCHART_FIRST(pthread_once) TORCHART_FIRST(pthread_key_create) TORCHART_FIRST(pthread_key_delete)
TORCHART_FIRST(pthread_getspecific) TORCHART_FIRST(pthread_setspecific) TORCHART_FIRST(pthread_sigmask)
TORCHART_FIRST(pthread_mutex_trylock) TORCHART_FIRST(pthread_mutex_timedlock)
TORCHART_FIRST(pthread_mutexattr_init) TORCHART_FIRST(pthread_mutexattr_settype) TORCHART_FIRST(pthread_mutexattr_destroy)
TORCHART_FIRST(pthread_rwlock_init) TORCHART_FIRST(pthread_rwlock_destroy) TORCHART_FIRST(pthread_rwlock_unlock)
TORCHART_FIRST(pthread_rwlock_rdlock) TORCHART_FIRST(pthread_rwlock_wrlock)
TORCHART_FIRST(pthread_rwlock_tryrdlock) TORCHART_FIRST(pthread_rwlock_trywrlock)
#endif

#if __GLIBC_PREREQ(2, 38)
// The new ones differ only in reading 0b as the start of a binary number.
#define TORCHART_BEFORE_C23(name) TORCHART_BIND(__isoc23_##name, name)
TORCHART_BEFORE_C23(strtol) TORCHART_BEFORE_C23(strtoll) TORCHART_BEFORE_C23(strtoul) TORCHART_BEFORE_C23(strtoull)
TORCHART_BEFORE_C23(strtoimax) TORCHART_BEFORE_C23(strtoumax) TORCHART_BEFORE_C23(sscanf) TORCHART_BEFORE_C23(fscanf)
#endif

// The same for the few helpers that a newer GCC calls in its libstdc++, as Julia brings an older one.
#if defined(__cpp_exceptions) && __has_include(<bits/c++config.h>)
extern "C" {
void* torchart_begin_catch(void*) noexcept __asm__("__cxa_begin_catch");
[[noreturn]] void torchart_terminate() noexcept __asm__("_ZSt9terminatev");
[[noreturn]] void torchart_throw_bad_alloc() __asm__("_ZSt17__throw_bad_allocv");
}
TORCHART_OWN void torchart_call_terminate(void*) noexcept __asm__("__cxa_call_terminate");
void torchart_call_terminate(void* exception) noexcept {
  if (exception != nullptr) torchart_begin_catch(exception);
  torchart_terminate();
}

TORCHART_OWN void torchart_bad_length() __asm__("_ZSt28__throw_bad_array_new_lengthv");
void torchart_bad_length() { torchart_throw_bad_alloc(); }

// From GCC 13, <iostream> leaves starting the streams to libstdc++. libtorch has started them already.
TORCHART_OWN void torchart_streams_started() __asm__("_ZSt21ios_base_library_initv");
void torchart_streams_started() {}
#endif
#endif
