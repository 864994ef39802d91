// What an AOTInductor package takes. Its code would read any input as the one it was compiled for.
// Its own checks need a variable in the environment, and refuse sizes of 0 and 1.
#pragma once

#include <string>
#include <vector>

#include "handles.h"

namespace torchart {

struct PackageInput {
  static constexpr int64_t kAny = INT64_MAX;

  struct Axis {
    int64_t least = 0, most = kAny, stride = kAny;
    std::string formula;  // Of its size in other sizes, if the source has one.
  };

  std::string variable, dtype;
  int64_t device_type = kAny;
  std::vector<Axis> axes;
};

class PackageInputs {
 public:
  // From the C++ source of those checks, which a package carries.
  explicit PackageInputs(const std::string& path);
  // The tensors with the strides that the package needs. It fails for any that does not fit.
  std::vector<at::Tensor> fitted(const std::vector<at::Tensor>& given) const;
  std::string describe(size_t index) const;
  size_t count() const { return inputs_.size(); }

 private:
  void require_decidable(const std::string& path) const;

  bool is_known_ = false;
  std::vector<PackageInput> inputs_;
  std::vector<std::pair<std::string, std::string>> symbols_;
};

}  // namespace torchart
