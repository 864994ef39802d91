// Threads that allocate and take the lock on messages, beside forks that do the same.
#include <c10/core/CPUAllocator.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <thread>
#include <vector>

#include "shared.h"

namespace {

// Blocks that are not counted, counted, and kept for reuse.
void use_both_locks(size_t round) {
  for (const size_t size : {size_t{16}, size_t{4096}, (round % 3 + 1) * 65536}) {
    const c10::DataPtr block = c10::GetCPUAllocator()->allocate(size);
    std::memset(block.get(), 1, 16);
  }
  c10::GetCPUAllocator()->raw_deallocate(c10::GetCPUAllocator()->raw_allocate(round % 1000 + 1));
  if (round % 64 == 0) torchart::release_kept_memory();
  flush_error();
}

bool child_runs() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(5);
    use_both_locks(0);
    _exit(0);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

int main() {
  int forks = 0;
  if (!(std::cin >> forks) || torchart_track_memory() != 0) return 2;
  std::atomic<bool> is_done{false};
  std::vector<std::thread> threads(3);
  for (auto& thread : threads) {
    thread = std::thread([&] {
      for (size_t round = 0; !is_done || round < 20000; ++round) use_both_locks(round);
    });
  }
  while (forks > 0 && child_runs()) --forks;
  is_done = true;
  for (auto& thread : threads) thread.join();
  std::printf("%d forks and %ld bytes are left\n", forks, torchart::cpu_bytes_in_use());
  return 0;
}
