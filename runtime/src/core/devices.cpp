// Process-wide settings, and questions about the GPU that every libtorch can answer.
#include <ATen/Context.h>
#include <torch/cuda.h>

#include "shared.h"

using namespace torchart;

int at_manual_seed(int64_t seed) {
  return guarded(__func__, [&] { at::manual_seed(static_cast<uint64_t>(seed)); });
}

int torchart_generator_new(generator* result, const char* device, int64_t seed) {
  return guarded(__func__, [&] {
    auto own = at::globalContext().defaultGenerator(device_named(device, "device")).clone();
    own.set_current_seed(static_cast<uint64_t>(seed));
    give(result, own);
  });
}

int torchart_generator_copy(generator* result, generator self) {
  return guarded(__func__, [&] { give(result, value_of(self, "self").clone()); });
}

int torchart_generator_free(generator self) {
  return guarded(__func__, [&] { delete self; });
}

int atc_cuda_device_count(int* result) {
  return guarded(__func__, [&] { output(result) = torch::cuda::device_count(); });
}

int atc_cuda_is_available(int* result) {
  return guarded(__func__, [&] { output(result) = torch::cuda::is_available(); });
}

int atc_cudnn_is_available(int* result) {
  return guarded(__func__, [&] { output(result) = torch::cuda::cudnn_is_available(); });
}

int atc_set_benchmark_cudnn(int enabled) {
  return guarded(__func__, [&] { at::globalContext().setBenchmarkCuDNN(enabled != 0); });
}

int at_sync(void) {
  return guarded(__func__, wait_for_devices);
}

int at_empty_cache(void) {
  return guarded(__func__, [] {
    release_kept_memory();
    empty_device_caches();
  });
}
