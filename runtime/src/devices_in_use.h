// The devices besides the CPU on which the client has had a tensor. Only those are asked anything,
// as a question may start a device, or meet one that another thread is starting.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace torchart {

void note_other_device(const at::Tensor& value);

inline void note_device(const at::Tensor& value) {
  if (value.defined() && !value.is_cpu()) note_other_device(value);
}

void wait_for_devices();
void empty_device_caches();
// What tensors hold on all of them.
int64_t device_bytes_in_use();
// What the fullest of them can still give, or kUnknownRoom.
int64_t least_device_room();

constexpr int64_t kUnknownRoom = -1;

}  // namespace torchart
