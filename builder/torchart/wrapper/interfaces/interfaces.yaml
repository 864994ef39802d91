format: 1

# Runtime functions, as `name(C parameters): summary`. Every interface has the common ones.
common:
  flush_error(): Resets myerr, and this thread's message, to the empty string.
  get_last_error(char *buffer): Copies myerr into a buffer of TORCHART_MESSAGE_CAPACITY bytes.
  torchart_thread_error(const char **result): The message of this thread's latest failure, whatever other threads do.

  at_new_tensor(tensor *result): An undefined tensor.
  at_free(tensor self): Frees a handle. Null is fine, here and in every other free.
  at_tensor_of_data(tensor *result, const void *data, const int64_t *sizes, int rank, int element_size, int dtype): A CPU copy of row-major data.
  at_from_blob(tensor *result, void *data, const int64_t *sizes, int rank, const int64_t *strides, int stride_count, int device): A float32 view of the caller's memory, which must outlive it.
  at_copy_data(tensor self, void *buffer, int64_t count, int element_size): Copies the values out in row-major order, from any device.
  at_float_vec(tensor *result, const double *values, int count, int dtype): A vector of these values.
  at_int_vec(tensor *result, const int64_t *values, int count, int dtype): A vector of these values.
  at_defined(int *result, tensor self): Whether the tensor is defined.
  at_dim(int *result, tensor self): The number of dimensions.
  at_scalar_type(int *result, tensor self): The dtype.
  at_requires_grad(int *result, tensor self): Whether gradients are recorded for the tensor.
  at_shape(tensor self, int *buffer): One size per dimension. Fails if one does not fit 32 bits.
  at_get(tensor *result, tensor self, int index): A view of one index of the first dimension.
  at_double_value_at_indexes(double *result, tensor self, const int *indexes, int count): The one element that the indexes select.
  at_int64_value_at_indexes(int64_t *result, tensor self, const int *indexes, int count): The one element that the indexes select.
  at_set_double_value_at_indexes(tensor self, const int *indexes, int count, double value): Fills what the indexes select.
  at_set_int64_value_at_indexes(tensor self, const int *indexes, int count, int64_t value): Fills what the indexes select.
  at_fill_double(tensor self, double value): Fills the tensor.
  at_fill_int64(tensor self, int64_t value): Fills the tensor.
  at_copy_(tensor self, tensor source): Copies source into self.
  at_print(tensor self): Prints to standard output.
  at_manual_seed(int64_t seed): Seeds every device's random generator.

  at_no_grad(int enabled): Sets this thread's gradient mode to the flag, despite its name.
  at_backward(tensor self, int keep_graph, int create_graph): Accumulates the gradients of a one-element tensor.
  at_run_backward(const tensor *roots, int root_count, const tensor *inputs, int input_count, tensor *results, int keep_graph, int create_graph): One gradient per input, undefined for an unused one. Each root is seeded with ones.

  at_save(tensor self, const char *path): Saves in the format of the C++ torch::save.
  at_save_multi(const tensor *tensors, const char *const *names, int count, const char *path): Saves named tensors in one archive.
  at_load_multi(tensor *results, const char *const *names, int count, const char *path): Loads named tensors.
  at_load_multi_(const tensor *tensors, const char *const *names, int count, const char *path): Loads into existing tensors of the same shapes, on any device.
  at_load_callback(const char *path, torchart_parameter_callback callback): Calls back with each parameter of a TorchScript module.

  at_sync(): Waits for the current CUDA stream. Does nothing where there is no CUDA device.
  at_empty_cache(): Releases the CUDA allocator's cache. Does nothing where there is no CUDA device.
  atc_cuda_device_count(int *result): The number of CUDA devices.
  atc_cuda_is_available(int *result): Whether there is a CUDA device.
  atc_cudnn_is_available(int *result): Whether there is a CUDA device and cuDNN.
  atc_set_benchmark_cudnn(int enabled): Lets cuDNN time its algorithms and keep the fastest.

  ats_int(scalar *result, int64_t value): An integer scalar.
  ats_float(scalar *result, double value): A floating-point scalar.
  ats_free(scalar self): Frees a handle.

  ato_rmsprop(optimizer *result, double learning_rate, double alpha, double epsilon, double weight_decay, double momentum, int centered): RMSprop, with no parameters yet.
  ato_sgd(optimizer *result, double learning_rate, double momentum, double dampening, double weight_decay, int nesterov): Stochastic gradient descent, with no parameters yet.
  ato_add_parameters(optimizer self, const tensor *parameters, int count): Adds tensors to optimize.
  ato_set_learning_rate(optimizer self, double learning_rate): Sets it for every parameter.
  ato_set_momentum(optimizer self, double momentum): Sets it for every parameter. Adam's momentum is beta1.
  ato_zero_grad(optimizer self): Sets the parameters' gradients to zero.
  ato_step(optimizer self): Updates the parameters.
  ato_free(optimizer self): Frees a handle.

  atm_forward(tensor *result, module self, const tensor *inputs, int count): Runs a module. Fails unless one tensor comes back.
  atm_forward_(ivalue *result, module self, const ivalue *inputs, int count): Runs a module on values of any kind.
  atm_free(module self): Frees a handle.

  ati_tensor(ivalue *result, tensor value): Wraps a tensor.
  ati_int(ivalue *result, int64_t value): Wraps an integer.
  ati_double(ivalue *result, double value): Wraps a double.
  ati_tuple(ivalue *result, const ivalue *items, int count): Makes a tuple.
  ati_to_tensor(tensor *result, ivalue self): Unwraps a tensor.
  ati_to_int(int64_t *result, ivalue self): Unwraps an integer.
  ati_to_double(double *result, ivalue self): Unwraps a double.
  ati_tuple_length(int *result, ivalue self): The length of a tuple.
  ati_to_tuple(ivalue self, ivalue *results, int count): The items of a tuple, which must have this length.
  ati_free(ivalue self): Frees a handle.

interfaces:
  doeye_caml:
    artifact: Torch
    runtime:
      at_grad_set_enabled(int enabled): Sets this thread's gradient mode.
      at_load(const char *path, tensor *result): Loads what at_save wrote.
      atm_load(const char *path, module *result): Loads a TorchScript module.
      ato_adam(optimizer *result, double learning_rate, double beta1, double beta2, double weight_decay): Adam, with no parameters yet.
      ati_tag(int *result, ivalue self): What the value holds, as tensor 0, int 1, double 2 or tuple 3.
