# The C functions that take the caller's memory or call back. buffers.jl has the checks.

_checked_call(f::_Function, arguments...) = _call(f, arguments, (;))

(f::_Function{:get_last_error})(buffer) = _checked_call(f, _Checked(_room(UInt8, buffer, 4096)))

(::_Function{:at_tensor_of_data})(data, sizes, element_size, dtype) = _tensor_of_data(
    data,
    _list(Int64, sizes, 1).items,
    element_size,
    dtype,
)

function _tensor_of_data(data, sizes::Vector{Int64}, element_size, dtype)
    checked = _Checked(_values(data, dtype, _element_count(sizes), element_size))
    return _checked_call(at_tensor_of_data, checked, sizes, element_size, dtype)
end

(f::_Function{:at_copy_data})(self, buffer, count, element_size) = _checked_call(
    f,
    self,
    _Checked(_values(buffer, at_scalar_type(self), count, element_size)),
    count,
    element_size,
)

(f::_Function{:at_shape})(self, buffer) = _checked_call(
    f,
    self,
    _Checked(_room(Cint, buffer, at_dim(self))),
)
(f::_Function{:at_stride})(self, buffer) = _checked_call(
    f,
    self,
    _Checked(_room(Cint, buffer, at_dim(self))),
)

_into_list(f, type, self, buffer, count) = _checked_call(
    f,
    self,
    _Checked(_room(type, buffer, count)),
    count,
)

(f::_Function{:ati_to_bool_list})(self, buffer, count) = _into_list(
    f,
    eltype(buffer) === Bool ? Bool : UInt8,
    self,
    buffer,
    count,
)
(f::_Function{:ati_to_int_list})(self, buffer, count) = _into_list(f, Int64, self, buffer, count)
(f::_Function{:ati_to_double_list})(self, buffer, count) = _into_list(
    f,
    Float64,
    self,
    buffer,
    count,
)

(f::_Function{:torchart_free})(memory) = _checked_call(f, _Checked(_address(memory)))
(f::_Function{:torchart_from_dlpack})(managed) = _note_lender(_checked_call(
    f,
    _Checked(_address(managed)),
))

(::_Function{:at_from_blob})(data, sizes, strides, device) = _blob(data, sizes, strides, device)
(::_Function{:torchart_tensor_over})(data, sizes, strides, dtype) = _view(
    data,
    sizes,
    strides,
    dtype,
)

@noinline function _keep_parameter(name::Cstring, handle::_Pointer)
    push!(task_local_storage(:torchart_parameters), unsafe_string(name) => Tensor(handle))
    return nothing
end

# It only collects, as a Julia exception must not unwind through C++. Before 1.9, Julia does not
# by itself leave the region in which other threads may collect.
function _parameter_callback(name::Cstring, handle::_Pointer)
    state = ccall(:jl_gc_unsafe_enter, Int8, ())
    _keep_parameter(name, handle)
    ccall(:jl_gc_unsafe_leave, Cvoid, (Int8,), state)
    return nothing
end

(::_Function{:at_load_callback})(path, callback) = foreach(
    pair -> callback(pair...),
    _parameters(path),
)

function _parameters(path)
    found = Pair{String, Tensor}[]
    task_local_storage(:torchart_parameters, found) do
        collector = @cfunction(_parameter_callback, Cvoid, (Cstring, _Pointer))
        disable_sigint(() -> _checked_call(at_load_callback, path, _Checked(collector)))
    end
    return found
end
