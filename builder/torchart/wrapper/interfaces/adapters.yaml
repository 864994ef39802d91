# How to serve an operator symbol that no schema matches, by the interface's name for the operator.
# An entry also serves the operator's _out form.
#   rename    today's names of parameters, and with `operator`, of the operator
#   function  an adapter in templates/cpp/runtime/adapters; `needs` lists operators it relies on that some releases lack
#   always    interfaces for which the entry holds even where a schema matches, because the meaning changed
format: 1

adapters:
  grad: {function: grad}
  set_requires_grad: {function: set_requires_grad}
  toType: {function: to_type}

  gelu_backward: {rename: {grad: grad_output}}
  mkldnn_linear: {rename: {input: self}}
  requires_grad_: {rename: {_requires_grad: requires_grad}}

  leaky_relu_backward: {function: leaky_relu_backward}

  batch_norm_backward_reduce: {function: batch_norm_backward_reduce_to_means, always: [doeye_caml]}
  batch_norm_backward_elemt: {function: batch_norm_backward_elemt_from_means, always: [doeye_caml]}

  cudnn_convolution_backward_bias: {function: convolution_backward_bias}
  cudnn_convolution_backward_input: {function: convolution_backward_input, needs: [convolution_backward]}
  cudnn_convolution_backward_weight: {function: convolution_backward_weight, needs: [convolution_backward]}
