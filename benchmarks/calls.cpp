// calls WRAPPER: prints what the wrapper adds to loading libtorch, in seconds, and the nanoseconds
// of adding two tensors of four elements: directly, through atg_add and through aten_add_Tensor.
// Then those of a cumulative sum, whose signature has no shortcut: directly, and through the wrapper.
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "doeye_caml.h"

namespace {

constexpr int kRounds = 200, kCalls = 10000;

template <class Body>
double seconds(int times, const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

#define FIND(name) const auto name = reinterpret_cast<decltype(&::name)>(dlsym(wrapper, #name))

int main(int, char** arguments) {
  void* wrapper = nullptr;
  const double load = seconds(1, [&] { wrapper = dlopen(arguments[1], RTLD_NOW); });
  require(wrapper != nullptr);
  FIND(at_float_vec);
  FIND(ats_int);
  FIND(at_free);
  FIND(atg_add);
  FIND(aten_add_Tensor);
  FIND(aten_cumsum);

  const double values[] = {1, 1, 1, 1};
  const at::Tensor ones = at::ones({4});
  tensor handle = nullptr, sum = nullptr;
  scalar one = nullptr;
  require(at_float_vec(&handle, values, 4, 6) == 0 && ats_int(&one, 1) == 0);

  // They take turns, and the best round of each counts, as other work can only slow one down.
  std::vector<std::vector<char>> kept;
  double direct = 1, atg = 1, aten = 1, direct_sum = 1, boxed = 1;
  for (int round = 0; round < kRounds; ++round) {
    // Where malloc happens to stand can slow any one of them by half, so each round moves it.
    kept.emplace_back(16 + round * 7 % 200);
    direct = std::min(direct, seconds(kCalls, [&] { ones.add(ones); }));
    atg = std::min(atg, seconds(kCalls, [&] {
      require(atg_add(&sum, handle, handle) == 0);
      at_free(sum);
    }));
    aten = std::min(aten, seconds(kCalls, [&] {
      require(aten_add_Tensor(&sum, handle, handle, one) == 0);
      at_free(sum);
    }));
    direct_sum = std::min(direct_sum, seconds(kCalls, [&] { ones.cumsum(0); }));
    boxed = std::min(boxed, seconds(kCalls, [&] {
      require(aten_cumsum(&sum, handle, 0, nullptr) == 0);
      at_free(sum);
    }));
  }
  std::printf("%g", load);
  for (double time : {direct, atg, aten, direct_sum, boxed}) std::printf(" %g", time * 1e9);
}
