// A child of fork has only the thread that forked, so it would wait for ever on another's lock.
#pragma once

#include <mutex>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace torchart {

// Makes every later fork wait for the mutex, and release it on both sides.
template <std::mutex& (*mutex)()>
void hold_during_fork() {
#ifndef _WIN32
  const auto release = [] { mutex().unlock(); };
  pthread_atfork([] { mutex().lock(); }, release, release);
#endif
}

}  // namespace torchart
