#include "shortcuts.h"

#include <algorithm>
#include <cstring>

namespace torchart {
namespace {

// Of "name:kind name:kind ...", in DirectCall's letters.
std::string spelling_of(const char* parameters) {
  std::string letters;
  for (const char* kind = parameters; (kind = std::strchr(kind, ':')) != nullptr;) {
    ++kind;
    const std::string word(kind, std::strcspn(kind, " "));
    letters += word == "tensor" ? 'T' : word == "scalar" ? 'S' : '?';
  }
  return letters;
}

}  // namespace

std::unique_ptr<Shortcut> Shortcut::find(const Operator& op, const c10::FunctionSchema& schema,
                                         const std::vector<size_t>& slots) {
  const DirectOperator* known = kDirectOperators;
  while (known->target != nullptr && std::strcmp(known->target, op.target) != 0) ++known;
  const std::string wanted = known->call.spelling, given = spelling_of(op.parameters);
  if (wanted.empty() || !std::is_sorted(slots.begin(), slots.end())) return nullptr;

  auto shortcut = std::make_unique<Shortcut>();
  const auto& arguments = schema.arguments();
  if (wanted == given + "S" && arguments.back().default_value()) {
    shortcut->default_ = arguments.back().default_value()->toScalar();
    shortcut->uses_default_ = true;
  } else if (wanted != given) {
    return nullptr;
  }
  shortcut->call_ = &known->call;
  for (size_t i = 0; i < wanted.size(); ++i) shortcut->names_[i] = arguments[i].name().c_str();
  return shortcut;
}

at::Tensor Shortcut::compute(Cursor& cursor) const {
  const auto next_scalar = [&](int position) -> const c10::Scalar& {
    return uses_default_ ? default_ : value_of(cursor.next<scalar>(), names_[position]);
  };
  const at::Tensor& self = value_of(cursor.next<tensor>(), names_[0]);
  if (call_->t != nullptr) return call_->t(self);
  if (call_->ts != nullptr) return call_->ts(self, next_scalar(1));
  const at::Tensor& other = value_of(cursor.next<tensor>(), names_[1]);
  return call_->tt != nullptr ? call_->tt(self, other) : call_->tts(self, other, next_scalar(2));
}

TORCHART_HOT int Shortcut::run(const char* symbol, Cursor& cursor) const noexcept {
  return guarded(symbol, [&] {
    tensor* result = require(cursor.next<tensor*>(), "the place for a result");
    *result = new torchart_tensor{compute(cursor)};
  });
}

}  // namespace torchart
