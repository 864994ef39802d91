// What an adapter works with. An adapter serves an old symbol with today's operators.
#pragma once

#include "marshalling.h"
#include "operators.h"

namespace torchart {

using Ints = std::vector<int64_t>;

// The symbol's parameters, by the names that the interface gives them.
class Arguments {
 public:
  Arguments(const std::vector<std::string>& names, const Stack& values)
      : names_(names), values_(values) {}

  bool has(const char* name) const;
  const c10::IValue& operator[](const char* name) const;
  // Undefined where the client passed null.
  at::Tensor tensor(const char* name) const;
  Ints ints(const char* name) const;
  int64_t integer(const char* name) const;
  double number(const char* name) const;
  bool flag(const char* name) const;

 private:
  const std::vector<std::string>& names_;
  const Stack& values_;
};

struct Results {
  Results() = default;
  Results(at::Tensor only);
  Results(std::initializer_list<at::Tensor> tensors);

  const at::Tensor& operator[](size_t index) const { return tensors.at(index); }

  std::vector<at::Tensor> tensors;
};

// Calls an operator such as "add.Tensor". Arguments left out take their defaults.
Results invoke(const char* target, std::initializer_list<c10::IValue> arguments);

// A vector shaped to broadcast along the second dimension of `batch`.
at::Tensor along_channels(const at::Tensor& per_channel, const at::Tensor& batch);
// Over every dimension but the second.
at::Tensor sum_per_channel(const at::Tensor& batch);

}  // namespace torchart
