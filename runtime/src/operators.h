// What the generated entry points use. It includes nothing of libtorch, so they compile fast.
#pragma once

#include <atomic>

namespace torchart {

class Arguments;
struct Plan;
struct Results;

using Adapter = Results(const Arguments&);

struct Operator {
  const char* symbol;
  const char* target;      // "add.Tensor"; null when an adapter serves the symbol
  Adapter* adapter;
  const char* results;     // kinds of result_writers.cpp, separated by spaces
  const char* parameters;  // "name:kind" likewise, with the kinds of parameter_readers.cpp
  std::atomic<const Plan*> plan;
};

// Takes the entry point's own parameters, in order.
int call(Operator* op, ...);

int unavailable(const char* symbol, const char* reason);

}  // namespace torchart
