// A child of fork has only the thread that forked, so it would wait for ever on another's lock.
#pragma once

#include <mutex>

#ifndef _WIN32
#include <pthread.h>
#endif

#ifdef __GLIBC__
// What pthread_atfork calls. Before glibc 2.28, that itself is in a static library of its own.
extern "C" int torchart_register_atfork(void (*)(), void (*)(), void (*)(),
                                        void* library) __asm__("__register_atfork");
extern "C" __attribute__((visibility("hidden"))) void* torchart_library __asm__("__dso_handle");
#endif

namespace torchart {

// Makes every later fork wait for the mutex, and release it on both sides.
template <std::mutex& (*mutex)()>
void hold_during_fork() {
  [[maybe_unused]] const auto take = [] { mutex().lock(); };
  [[maybe_unused]] const auto release = [] { mutex().unlock(); };
#ifdef __GLIBC__
  torchart_register_atfork(take, release, release, torchart_library);
#elif !defined(_WIN32)
  pthread_atfork(take, release, release);
#endif
}

}  // namespace torchart
