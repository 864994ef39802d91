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
  torchart_tensor_over(tensor *result, void *data, const int64_t *sizes, int rank, const int64_t *strides, int stride_count, int dtype, int *released): A CPU view of the caller's memory. Unless it is null, released is set to 1 once no tensor uses that.
  torchart_tensor_data(void **result, tensor self, int pins): The address of a dense CPU tensor's first element. With pins, its memory can never be resized, and so never moves.
  torchart_tensor_device(char **result, tensor self): The name of its device, such as "cpu". Free it with torchart_free.
  torchart_to_dlpack(void **result, tensor self): A DLManagedTensor that shares the tensor's memory. Its consumer calls its deleter.
  torchart_from_dlpack(tensor *result, void *managed): A tensor over a DLManagedTensor, which it owns if this succeeds.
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
  torchart_gradients(const tensor *roots, int root_count, const tensor *seeds, int seed_count, const tensor *inputs, int input_count, tensor *results, int create_graph): One gradient per input, undefined for an unused one. Each root has its seed, and the graph is kept.
  torchart_reaches_others(int *result, const tensor *roots, int root_count, const tensor *inputs, int input_count): Whether the roots' gradients would reach any tensor other than by way of these inputs.
  torchart_tensor_set_grad(tensor self, tensor gradient): Replaces the gradient that has been accumulated. Null leaves none.
  at_run_backward(const tensor *roots, int root_count, const tensor *inputs, int input_count, tensor *results, int keep_graph, int create_graph): One gradient per input, undefined for an unused one. Each root is seeded with ones.

  at_save(tensor self, const char *path): Saves in the format of the C++ torch::save.
  at_save_multi(const tensor *tensors, const char *const *names, int count, const char *path): Saves named tensors in one archive.
  at_load_multi(tensor *results, const char *const *names, int count, const char *path): Loads named tensors.
  at_load_multi_(const tensor *tensors, const char *const *names, int count, const char *path): Loads into existing tensors of the same shapes, on any device.
  at_load_callback(const char *path, torchart_parameter_callback callback): Calls back with each parameter of a TorchScript module.

  at_sync(): Waits for the current stream of each device on which the client has had a tensor or a model.
  at_empty_cache(): Releases the memory that is kept for reuse, by the allocators of GPUs and after torchart_track_memory.
  torchart_track_memory(): From now on, counts the CPU memory that libtorch allocates in blocks of 256 bytes or more, and keeps up to 256 MiB of it for reuse.
  torchart_memory_in_use(int64_t *result, int on_gpu): The bytes that tensors hold on all GPUs, or of those counted on the CPU.
  torchart_device_room(int64_t *result): The bytes that the fullest GPU in use can still give, or -1 if none says.
  atc_cuda_device_count(int *result): The number of CUDA devices.
  atc_cuda_is_available(int *result): Whether there is a CUDA device.
  atc_cudnn_is_available(int *result): Whether there is a CUDA device and cuDNN.
  atc_set_benchmark_cudnn(int enabled): Lets cuDNN time its algorithms and keep the fastest.

  ats_int(scalar *result, int64_t value): An integer scalar.
  ats_float(scalar *result, double value): A floating-point scalar.
  ats_free(scalar self): Frees a handle.
  torchart_scalar_bool(scalar *result, int value): A boolean scalar.
  torchart_scalar_complex(scalar *result, double real, double imaginary): A complex scalar.
  torchart_scalar_type(int *result, scalar self): The dtype that holds the scalar, which is int64, float64, complex128 or bool.
  torchart_scalar_to_int(int64_t *result, scalar self): The value as an integer.
  torchart_scalar_real(double *result, scalar self): The value's real part.
  torchart_scalar_imaginary(double *result, scalar self): The value's imaginary part.

  torchart_generator_new(generator *result, const char *device, int64_t seed): A random generator of its own, for a device such as "cpu" or "cuda:0".
  torchart_generator_copy(generator *result, generator self): An independent generator in the same state.
  torchart_generator_free(generator self): Frees a handle.
  torchart_free(void *memory): Frees a list or a string that the wrapper allocated. The handles in a list live on.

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
  torchart_file_kind(int *result, const char *path): What a file holds, as TorchScript 0, an AOTInductor package 1, values from torch.save 2, a torch.export archive 3, safetensors 4, plain pickles 5 or JSON 6. For any other, the failure says what it is.
  torchart_file_write(const char *path, const tensor *parts, int count): Writes the tensors' row-major bytes, one after another. If that fails, an earlier file stays whole.
  torchart_archive_read(ivalue *result, const char *path): A dict of a zip's members by name, as tensors of bytes. It fails if a checksum is wrong.
  torchart_archive_unpack(ivalue *result, const char *title, tensor bytes): The same for a zip in memory, which errors call by the title.
  torchart_archive_write(const char *path, const tensor *members, const char *const *names, int count): Writes the tensors' row-major bytes as a zip of PyTorch's kind. If that fails, an earlier file stays whole.
  torchart_module_load(module *result, const char *path, const char *device): Loads a TorchScript module onto a device or, given null, where it was saved from if that is here.
  torchart_module_call(ivalue *result, module self, const char *method, const ivalue *inputs, int count, ivalue keywords): Calls a method. keywords is a dict or null. Containers take on the types that the method declares.
  torchart_module_train(module self, int training): Switches between training and evaluation.
  torchart_module_to(module self, const char *device): Moves the parameters and buffers to a device.
  torchart_module_tensors(ivalue *result, module self, int of_buffers): A dict of its parameters (0), its buffers (1) or both (2), in which a tied one has each of its names.
  torchart_module_class(char **result, module self): The full name of its class. Free it with torchart_free.
  torchart_module_members(ivalue *result, module self): A dict that says of each name whether it is a "method", a "module" or a "value".
  torchart_module_attribute(ivalue *result, module self, const char *name): An attribute's value.
  torchart_module_set_attribute(module self, const char *name, ivalue value): Gives an attribute another value of its type.
  torchart_module_child(module *result, module self, const char *name): A module that is part of this one.
  torchart_module_with(module *result, module self, ivalue tensors): The same code, with a dict's tensors in place of the parameters and buffers of those names. It shares the others.
  torchart_set_quantized_engine(const char *name): Chooses how quantized models compute, such as "qnnpack" or "x86". Call it before loading one.
  torchart_module_extra_files(ivalue *result, module self): A dict of the extra files that it was saved with.
  torchart_module_save(module self, const char *path): Saves as torch.jit.save does, with its extra files.
  torchart_module_copy(module *result, module self): An independent copy.
  torchart_aot_model_load(aot_model *result, const char *path): Loads an AOTInductor package, which is native code.
  torchart_aot_model_run(ivalue *result, aot_model self, const tensor *inputs, int count): Runs it on its flattened inputs, and gives a list of its flattened outputs.
  torchart_aot_model_structure(char **result, aot_model self, int of_outputs): How its inputs or outputs are nested, in PyTorch's JSON. Free it with torchart_free.
  torchart_aot_model_inputs(ivalue *result, aot_model self): A list that says in words what each of its tensors has to be.
  torchart_aot_model_free(aot_model self): Frees a handle.
  torchart_graph_new(op_graph *result, ivalue description): A graph of the dispatcher's operators. It fails if this libtorch cannot run one of them.
  torchart_graph_run(ivalue *result, op_graph self, const tensor *state, int state_count, const ivalue *inputs, int count): Runs it on the state followed by the inputs, and gives a tuple of its outputs.
  torchart_graph_run_tensors(op_graph self, const tensor *inputs, int input_count, tensor *results, int count): Runs a graph that takes only tensors, its state first, and gives this many. An output of None is undefined.
  torchart_graph_free(op_graph self): Frees a handle.
  torchart_formula_value(ivalue *result, const char *formula, ivalue known): The value of a size or a condition as torch.export writes it, given a dict of numbers by name. It is None if a name is not among them.
  torchart_operator_names(char **result): Every operator in the dispatcher, such as aten::add.Tensor, sorted and separated by spaces. Free it with torchart_free.
  torchart_operator_schema(char **result, const char *target): An operator's schema. Free it with torchart_free.
  torchart_operator_call(ivalue *result, const char *const *targets, int target_count, const ivalue *inputs, int count, ivalue keywords): Calls the first of some overloads that takes the arguments, and gives a tuple of its results. keywords is a dict or null.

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
  torchart_value_none(ivalue *result): None.
  torchart_value_bool(ivalue *result, int value): Wraps a boolean.
  torchart_value_text(ivalue *result, const char *items, int count): Wraps a string that may hold null bytes.
  torchart_value_complex(ivalue *result, double real, double imaginary): Wraps a complex number.
  torchart_value_list(ivalue *result, const ivalue *items, int count): Makes a list.
  torchart_value_dict(ivalue *result, const ivalue *items, int pair_count): Makes a dict of items that alternate key and value.
  torchart_value_kind(int *result, ivalue self): What the value holds, as none 0, tensor 1, double 2, int 3, bool 4, tuple 5, string 6, list 7 or dict 8.
  torchart_value_to_bool(int *result, ivalue self): Unwraps a boolean.
  torchart_value_text_data(void **result, ivalue self): The address of a string's bytes, which live as long as the handle.
  torchart_value_text_size(int64_t *result, ivalue self): The number of a string's bytes.
  torchart_value_items(ivalue *result, ivalue self): A tuple of a list's items, or of a dict's keys and values in turn.
  torchart_value_copy(ivalue *result, ivalue self): An independent copy.
  torchart_value_pickle(tensor *result, ivalue self): The value as a vector of bytes.
  torchart_value_unpickle(ivalue *result, tensor bytes): The value that those bytes stand for.

  torchart_host_enter(int without_gradients): Prepares this thread for one call from a language whose tasks share threads. It sets the gradient mode and the thread count, and starts to collect warnings.
  torchart_host_autocast(int dtype): Switches autocast on for every device, until torchart_host_leave.
  torchart_host_leave(int64_t *state): Undoes torchart_host_enter. It writes three numbers, for whether there are warnings, the bytes in use on the CPU, and those on all GPUs.
  torchart_host_warnings(char **result): Takes the warnings that this thread has collected, each ended by a form feed. Free them with torchart_free.
  torchart_host_release(void *holder): A finalizer for an object that starts with a handle and the function that frees it. The handle becomes null.
  torchart_host_describe(int64_t *facts, tensor self): Writes thirteen numbers. They are the rank, the addresses of the sizes and of the strides, the dtype, the element size, the storage's identity, address and bytes, the offset into it, the version, whether the CPU can read the values as they lie, whether the device is meta, and whether this thread records its gradient.

interfaces:
  doeye_caml:
    artifact: Torch
    bindings_uuid: be09f0e1-26a0-4d4e-98bf-b64e30790d35
    runtime:
      at_grad_set_enabled(int enabled): Sets this thread's gradient mode.
      at_load(const char *path, tensor *result): Loads what at_save wrote.
      atm_load(const char *path, module *result): Loads a TorchScript module.
      ato_adam(optimizer *result, double learning_rate, double beta1, double beta2, double weight_decay): Adam, with no parameters yet.
      ati_tag(int *result, ivalue self): What the value holds, as tensor 0, int 1, double 2 or tuple 3.

  torch_c_api:
    artifact: TorchCAPI
    bindings_uuid: 1bde0d00-ecab-4818-a684-bebf099e8aea
    runtime:
      at_grad_set_enabled(int *result, int enabled): Sets this thread's gradient mode, and gives the one before.
      at_load(tensor *result, const char *path): Loads what at_save wrote.
      atm_load(module *result, const char *path): Loads a TorchScript module.
      ato_adam(optimizer *result, double learning_rate, double beta1, double beta2, double weight_decay, double epsilon): Adam, with no parameters yet.
      at_is_sparse(int *result, tensor self): Whether the tensor is sparse.
      at_device(int *result, tensor self): The CUDA index, or -1 for the CPU.
      at_stride(tensor self, int *buffer): One stride per dimension. Fails if one does not fit 32 bits.
      at_to_string(char **result, tensor self, int line_width): The tensor as text, from malloc.
      at_get_num_threads(int *result): How many threads one operator may use.
      at_set_num_threads(int threads): Sets how many threads one operator may use.
      at_autocast_clear_cache(): Drops the tensors that autocast has converted.
      at_autocast_increment_nesting(int *result): Enters an autocast region, and gives the new depth.
      at_autocast_decrement_nesting(int *result): Leaves an autocast region, and gives the new depth.
      at_autocast_is_enabled(int *result): Whether CUDA autocast is on.
      at_autocast_set_enabled(int *result, int enabled): Switches CUDA autocast, and gives the state before.
      ati_tag(int *result, ivalue self): What the value holds, as none 0, tensor 1, double 2, int 3, bool 4, tuple 5, int list 6, double list 7, bool list 8, string 9, tensor list 10, other list 12 or dict 13.
      ati_length(int *result, ivalue self): The length of a tuple, list, string or dict.
      ati_none(ivalue *result): None.
      ati_bool(ivalue *result, int value): Wraps a boolean.
      ati_string(ivalue *result, const char *value): Wraps a string.
      ati_bool_list(ivalue *result, const char *items, int count): Makes a list of booleans, one per byte.
      ati_int_list(ivalue *result, const int64_t *items, int count): Makes a list of integers.
      ati_double_list(ivalue *result, const double *items, int count): Makes a list of doubles.
      ati_string_list(ivalue *result, const char *const *items, int count): Makes a list of strings.
      ati_tensor_list(ivalue *result, const tensor *items, int count): Makes a list of tensors.
      ati_generic_list(ivalue *result, const ivalue *items, int count): Makes a list of any values.
      ati_generic_dict(ivalue *result, const ivalue *items, int pair_count): Makes a dict of items that alternate key and value.
      ati_to_bool(int *result, ivalue self): Unwraps a boolean.
      ati_to_string(char **result, ivalue self): Unwraps a string, into memory from malloc.
      ati_to_bool_list(ivalue self, char *buffer, int count): The items of a list, which must have this length.
      ati_to_int_list(ivalue self, int64_t *buffer, int count): The items of a list, which must have this length.
      ati_to_double_list(ivalue self, double *buffer, int count): The items of a list, which must have this length.
      ati_to_tensor_list(ivalue self, tensor *results, int count): The items of a list, which must have this length.
      ati_to_generic_list(ivalue self, ivalue *results, int count): The items of a list, which must have this length.
      ati_to_generic_dict(ivalue self, ivalue *results, int pair_count): Keys and values in turn, of a dict with this many pairs.
