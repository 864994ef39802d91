# How to serve the operator symbols that no schema matches. A key lists symbols, less their atg_.
#   operator, rename  today's name of the operator, and of its parameters
#   function          an adapter in runtime/src/adapters; for an out symbol, its results are copied in
#   needs             operators that the adapter calls and that some releases lack
#   always            use the adapter even where a schema matches, because the meaning has changed or only CUDA has it
# tests/support/adapter_cases.py must have a case for each symbol.
format: 1

common:
  grad: {function: grad}
  set_requires_grad: {function: set_requires_grad}
  totype: {function: to_type}

  gelu_backward: {rename: {grad: grad_output}}
  softplus_backward: {function: softplus_backward}
  prelu_backward: {function: prelu_backward}

  l1_loss_out: {function: l1_loss}
  l1_loss_backward: {function: l1_loss_backward}
  kl_div_backward: {function: kl_div_backward}
  binary_cross_entropy_with_logits_backward: {function: binary_cross_entropy_with_logits_backward}

  col2im_backward: &col2im {operator: im2col, rename: {grad_output: self, grad_input: out}}
  im2col_backward: &im2col {operator: col2im, rename: {grad_output: self, grad_input: out, input_size: output_size}}
  grid_sampler_2d_backward: {function: grid_sampler_2d_backward}
  grid_sampler_3d_backward: {function: grid_sampler_3d_backward}
  max_unpool2d_backward max_unpool3d_backward: {function: max_unpool_backward}

  miopen_convolution_backward_bias: &conv_bias {function: convolution_backward_bias}
  ? cudnn_convolution_backward_input miopen_convolution_backward_input
    miopen_depthwise_convolution_backward_input mkldnn_convolution_backward_input
  : &conv_input {function: convolution_backward_input}
  ? cudnn_convolution_backward_weight miopen_convolution_backward_weight
    miopen_depthwise_convolution_backward_weight
  : &conv_weight {function: convolution_backward_weight}
  mkldnn_convolution_backward_weights: {function: convolution_backward_weight_and_bias}
  ? cudnn_convolution_transpose_backward_input miopen_convolution_transpose_backward_input
  : {function: convolution_transpose_backward_input}
  ? cudnn_convolution_transpose_backward_weight miopen_convolution_transpose_backward_weight
  : {function: convolution_transpose_backward_weight}

  solve: &solve {function: solve, needs: [linalg_lu_factor, linalg_lu_solve]}
  eig: {function: eig}
  symeig: {function: symeig}
  lstsq: &lstsq {function: lstsq, needs: [linalg_solve_triangular]}
  qr: {function: qr}
  cholesky cholesky_out: {operator: linalg_cholesky}
  matrix_rank: &rank {operator: linalg_matrix_rank, rename: {symmetric: hermitian}}
  frobenius_norm: {function: frobenius_norm}

doeye_caml:
  requires_grad_: {rename: {_requires_grad: requires_grad}}
  conj_out: {function: conjugate}
  real_out: {function: real_part}
  imag_out: {function: imaginary_part}
  max_values: {operator: amax}
  min_values: {operator: amin}
  mkldnn_linear: {rename: {input: self}}

  leaky_relu_backward leaky_relu_backward_out: {function: leaky_relu_backward}
  rrelu_with_noise_backward rrelu_with_noise_backward_out: {function: rrelu_with_noise_backward}
  elu_backward elu_backward_out: {function: elu_backward}
  softplus_backward_out: {function: softplus_backward}
  fake_quantize_per_tensor_affine_backward: {function: fake_quantize_per_tensor_affine_backward}
  fake_quantize_per_channel_affine_backward: {function: fake_quantize_per_channel_affine_backward}

  l1_loss_backward_out: {function: l1_loss_backward}
  smooth_l1_loss_backward smooth_l1_loss_backward_out: {function: smooth_l1_loss_backward}

  adaptive_avg_pool3d_backward: {operator: _adaptive_avg_pool3d_backward}
  col2im_backward_out: *col2im
  im2col_backward_out: *im2col
  max_unpool2d_backward_out max_unpool3d_backward_out: {function: max_unpool_backward}

  batch_norm_backward_reduce: {function: batch_norm_backward_reduce_to_means, always: true}
  batch_norm_backward_elemt: {function: batch_norm_backward_elemt_from_means}
  batch_norm_gather_stats_with_counts: {function: batch_norm_gather_stats_with_counts}
  native_layer_norm: {function: native_layer_norm}

  cudnn_convolution: {function: convolution}
  cudnn_convolution_transpose: {function: convolution_transpose}
  cudnn_convolution_backward_bias cudnn_convolution_transpose_backward_bias: *conv_bias

  solve_out: *solve
  eig_out: {function: eig}
  symeig_out: {function: symeig}
  lstsq_out: *lstsq
  qr_out: {function: qr}
  matrix_rank1: *rank

  fft: {function: fft}
  ifft: {function: ifft}
  rfft: {function: rfft}
  irfft: {function: irfft}
  stft: {function: stft, always: true}

torch_c_api:
  _baddbmm_mkl_: {operator: baddbmm_}
  _cat _cat_out: {operator: cat}
  _index_copy_: {operator: index_copy_}
  _s_where: {operator: where}
  _sparse_addmm: {rename: {sparse: mat1, dense: mat2}}
  _weight_norm_cuda_interface: {operator: _weight_norm_interface}
  _weight_norm_cuda_interface_backward: {operator: _weight_norm_interface_backward}

  gelu_backward_grad_input: {rename: {grad: grad_output}}
  softplus_backward_grad_input: {function: softplus_backward}
  _softmax_backward_data _softmax_backward_data_out: {function: softmax_backward_data}
  _log_softmax_backward_data _log_softmax_backward_data_out: {function: log_softmax_backward_data}
  l1_loss_backward_grad_input: {function: l1_loss_backward}

  col2im_backward_grad_input: *col2im
  im2col_backward_grad_input: *im2col
  max_unpool2d_backward_grad_input max_unpool3d_backward_grad_input: {function: max_unpool_backward}
  diag_backward: {function: diag_backward}

  batch_norm_backward_reduce: {function: batch_norm_backward_reduce_to_sums, always: true}
  batch_norm_backward_elemt: {function: batch_norm_backward_elemt_from_sums, always: true}

  cudnn_convolution_deprecated cudnn_convolution_deprecated2: {function: convolution}
  cudnn_convolution_transpose_deprecated cudnn_convolution_transpose_deprecated2: {function: convolution_transpose}
  _convolution_nogroup: {function: convolution_nogroup}
  _nnpack_spatial_convolution_backward_input: *conv_input
  _nnpack_spatial_convolution_backward_weight: *conv_weight
  _slow_conv2d_backward: {function: convolution_backward}
  _conv_depthwise2d_backward conv_depthwise3d_backward: {function: depthwise_convolution_backward}

  solve_solution _solve_helper: *solve
  eig_e: {function: eig}
  symeig_e _symeig_helper: {function: symeig}
  lstsq_x: *lstsq
  qr_q: {function: qr}
  matrix_rank_tol: *rank
  _inverse_helper: {operator: inverse}
  _svd_helper: {operator: svd}
  _linalg_qr_helper: {operator: linalg_qr, rename: {self: A}}
  ? linalg_det linalg_det_out linalg_inv linalg_inv_out linalg_inv_ex linalg_inv_ex_inverse
    linalg_qr linalg_qr_out linalg_slogdet linalg_slogdet_out linalg_svd linalg_svd_u
  : {rename: {self: A}}
  linalg_solve linalg_solve_out linalg_svdvals linalg_svdvals_out: {rename: {input: A, other: B}}

  istft: {function: istft, always: true}
