// Work that both interfaces offer, under signatures that differ.
#pragma once

#include "handles.h"

namespace torchart {

// Checks the sizes, and that there is data unless one of them is 0.
c10::IntArrayRef shape_of(const int64_t* sizes, int rank, const void* data);
// A row-major CPU tensor over memory that it does not own.
at::Tensor view_of(const void* data, c10::IntArrayRef shape, c10::ScalarType dtype);
// Checks them all before it writes any.
void write_int32s(int* buffer, c10::IntArrayRef numbers, const char* what);
// The index of the first flag that is set.
int tag_of(const c10::IValue& value, c10::ArrayRef<bool> is_tag);
// For a string result, in memory that the client frees.
void give_string(char** result, const std::string& text);
c10::IValue list_of(const std::vector<c10::IValue>& items);
c10::IValue dict_of(const std::vector<c10::IValue>& keys_and_values);
void release_kept_memory();
int64_t cpu_bytes_in_use();
// Outside of a call from the host, even if an interrupt has left one unfinished.
bool records_gradients();

// Also for other threads, each of which takes it on in torchart_host_enter.
void set_thread_count(int count);
void load_tensor(tensor* result, const char* path);
void load_module(module* result, const char* path);
void new_adam(optimizer* result, double learning_rate, double beta1, double beta2,
              double weight_decay, double epsilon);

}  // namespace torchart
