#include <algorithm>

#include "adapters.h"

namespace torchart {

bool Arguments::has(const char* name) const {
  return std::find(names_.begin(), names_.end(), name) != names_.end();
}

const c10::IValue& Arguments::operator[](const char* name) const {
  return values_.at(std::find(names_.begin(), names_.end(), name) - names_.begin());
}

at::Tensor Arguments::tensor(const char* name) const { return tensor_of((*this)[name]); }

Ints Arguments::ints(const char* name) const { return (*this)[name].toIntVector(); }

int64_t Arguments::integer(const char* name) const { return (*this)[name].toInt(); }

double Arguments::number(const char* name) const { return (*this)[name].toDouble(); }

bool Arguments::flag(const char* name) const { return (*this)[name].toBool(); }

Results::Results(at::Tensor only) : tensors{std::move(only)} {}

Results::Results(std::initializer_list<at::Tensor> tensors) : tensors(tensors) {}

}  // namespace torchart
