// Boxing adds to the time of a small operator. So those that map a tensor, and perhaps
// another tensor and a scalar, to a new tensor are called through libtorch's own functions instead.
#pragma once

#include <ATen/core/function_schema.h>

#include "marshalling.h"
#include "operators.h"

namespace torchart {

// `spelling` has a letter for each argument, and is empty for any other signature.
struct DirectCall {
  using T = const at::Tensor&;
  using S = const c10::Scalar&;

  constexpr DirectCall(at::Tensor (*f)(T)) : spelling("T"), t(f) {}
  constexpr DirectCall(at::Tensor (*f)(T, T)) : spelling("TT"), tt(f) {}
  constexpr DirectCall(at::Tensor (*f)(T, S)) : spelling("TS"), ts(f) {}
  constexpr DirectCall(at::Tensor (*f)(T, T, S)) : spelling("TTS"), tts(f) {}
  template <class Other>
  constexpr DirectCall(Other*) : spelling("") {}

  const char* spelling;
  at::Tensor (*t)(T) = nullptr;
  at::Tensor (*tt)(T, T) = nullptr;
  at::Tensor (*ts)(T, S) = nullptr;
  at::Tensor (*tts)(T, T, S) = nullptr;
};

struct DirectOperator {
  const char* target;
  DirectCall call;
};

// Generated, and ended by a null target.
extern const DirectOperator kDirectOperators[];

class Shortcut {
 public:
  // Null if the symbol's parameters are not the operator's, in their order. `slots` are their places.
  static std::unique_ptr<Shortcut> find(const Operator&, const c10::FunctionSchema&,
                                        const std::vector<size_t>& slots);
  int run(const char* symbol, Cursor&) const noexcept;

 private:
  at::Tensor compute(Cursor&) const;

  const DirectCall* call_ = nullptr;
  const char* names_[3] = {};
  // For a symbol that leaves the scalar out.
  c10::Scalar default_;
  bool uses_default_ = false;
};

}  // namespace torchart
