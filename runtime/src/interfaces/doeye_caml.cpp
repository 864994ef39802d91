// The functions whose signature or meaning is doeye_caml's own.
#include <ATen/core/grad_mode.h>

#include "shared.h"

namespace torchart {
namespace doeye_caml {

int at_grad_set_enabled(int enabled) {
  return guarded(__func__, [&] { at::GradMode::set_enabled(enabled != 0); });
}

int at_load(const char* path, tensor* result) {
  return guarded(__func__, [&] { load_tensor(result, path); });
}

int atm_load(const char* path, module* result) {
  return guarded(__func__, [&] { load_module(result, path); });
}

int ato_adam(optimizer* result, double learning_rate, double beta1, double beta2,
             double weight_decay) {
  return guarded(__func__, [&] {
    new_adam(result, learning_rate, beta1, beta2, weight_decay, /*epsilon=*/1e-8);
  });
}

int ati_tag(int* result, ivalue self) {
  return guarded(__func__, [&] {
    const c10::IValue& value = value_of(self, "self");
    const bool is_tag[] = {value.isTensor(), value.isInt(), value.isDouble(), value.isTuple()};
    output(result) = tag_of(value, is_tag);
  });
}

}  // namespace doeye_caml
}  // namespace torchart
