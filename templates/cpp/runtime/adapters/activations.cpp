// Activation gradients that gained or lost a parameter.
#include "adapters.h"

namespace torchart {
namespace adapters {

Results leaky_relu_backward(const Arguments& a) {
  return invoke("leaky_relu_backward",
                {a["grad_output"], a["self"], a["negative_slope"], /*self_is_result=*/false});
}

}  // namespace adapters
}  // namespace torchart
