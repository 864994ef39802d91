// Moving an entry point's C parameters to and from libtorch's boxed values.
#pragma once

#include <cstdarg>

#include "handles.h"

namespace torchart {

using Stack = std::vector<c10::IValue>;

inline at::Tensor tensor_of(const c10::IValue& value) {
  return value.isNone() ? at::Tensor() : value.toTensor();
}

// The entry point's parameters, taken one after another.
struct Cursor {
  va_list list;

  template <class T>
  T next() {
    return va_arg(list, T);
  }
};

using ParameterReader = c10::IValue (*)(Cursor&, const char* name);
ParameterReader parameter_reader(const std::string& kind);

// Where the client wants one result. A kind with no length leaves `length` null.
struct Destination {
  void* place;
  int64_t* length;
};

struct Call {
  Stack& returned;
  int64_t chunks;  // The room in a `chunks` result.
};

struct ResultWriter {
  bool has_length;
  void (*write)(const Destination&, const Call&, size_t index);
};

const ResultWriter& result_writer(const std::string& kind);

}  // namespace torchart
