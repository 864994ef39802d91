# What the generated functions use to pass their arguments and take their results.

@static if VERSION >= v"1.11"
    const _WITHOUT_GRADIENTS = Base.ScopedValues.ScopedValue(false)
    _without_gradients(f) = Base.ScopedValues.with(f, _WITHOUT_GRADIENTS => true)
    _is_without_gradients() = _WITHOUT_GRADIENTS[]
else
    _without_gradients(f) = task_local_storage(f, :torchart_no_grad, true)
    _is_without_gradients() = current_task().storage !== nothing && haskey(task_local_storage(), :torchart_no_grad)
end

"""
    no_grad(f)

Call `f` and record no gradients. That holds for this task on any thread and, from Julia 1.11 on, for the tasks that it spawns.
"""
no_grad(f) = _without_gradients(f)

_suspend_gradients(suspended::Bool) = ccall((:torchart_suspend_gradients, _library), Cint, (Cint,), suspended)

# libtorch's mode belongs to a thread, which tasks share and change. So it is set for each call.
@noinline function _enter()
    _relieve_memory()
    suspended = _is_without_gradients()
    _suspend_gradients(suspended)
    return suspended
end

@noinline function _check(suspended::Bool, status::Cint)
    suspended && _suspend_gradients(false)
    status == 0 || _throw_failure()
    return nothing
end

# ccall keeps each argument alive while it runs, and an argument keeps alive what it points to.
struct _Memory{T}
    items::Vector{T}
    owners::Any
end

Base.unsafe_convert(::Type{_Pointer}, memory::_Memory) = _Pointer(pointer(memory.items))

_handle(::Type, ::Nothing) = C_NULL
_handle(::Type{T}, handle::T) where {T<:Handle} = handle
_handle(::Type{Scalar}, number::Number) = Scalar(number)

_optional(::Type, ::Nothing) = C_NULL
_optional(::Type{T}, value) where {T} = _Memory(T[value], nothing)
_optional(::Type{Cint}, dtype::Type) = _optional(Cint, _dtype(dtype))

_text(::Nothing) = C_NULL
_text(text::Union{AbstractString,Symbol}) = String(text)

# Where the schema fixes a list's length, one number stands for all.
_list(type, items, repeats=1) = items === nothing ? C_NULL : _memory(type, items isa Number ? fill(items, repeats) : items)

_memory(::Type{T}, items) where {T<:Number} = _Memory(vec(T[item for item in items]), nothing)

function _memory(::Type{T}, items) where {T<:Handle}
    owners = vec(Any[_handle(T, item) for item in items])
    return _Memory(_Pointer[Base.unsafe_convert(_Pointer, owner) for owner in owners], owners)
end

function _memory(::Type{String}, items)
    owners = String[String(item) for item in items]
    return _Memory(Cstring[Base.unsafe_convert(Cstring, owner) for owner in owners], owners)
end

_count(::_Pointer) = -1
_count(memory::_Memory) = length(memory.items)

function _count(first::_Memory, second::_Memory)
    _count(first) == _count(second) || throw(DimensionMismatch("the two lists differ in length"))
    return _count(first)
end

_pairs(memory) = iseven(_count(memory)) ? _count(memory) ÷ 2 : throw(ArgumentError("a key has no value"))

_release(memory) = ccall((:torchart_free, _library), Cint, (_Pointer,), memory)

function _take_list(::Type{T}, memory::_Pointer, count) where {T}
    items = T[T(unsafe_load(Ptr{T <: Handle ? _Pointer : T}(memory), i)) for i in 1:count]
    _release(memory)
    return items
end

function _take_string(memory::_Pointer)
    text = unsafe_string(Ptr{UInt8}(memory))
    _release(memory)
    return text
end

# The callback only collects: a Julia exception must not unwind through C++.
function _collect_parameter(name::Cstring, handle::_Pointer)
    push!(task_local_storage(:torchart_parameters), unsafe_string(name) => Tensor(handle))
    return nothing
end

function _parameters(path)
    found = Pair{String,Tensor}[]
    task_local_storage(:torchart_parameters, found) do
        callback = @cfunction(_collect_parameter, Cvoid, (Cstring, _Pointer))
        _check(false, ccall((:at_load_callback, _library), Cint, (Cstring, _Pointer), path, callback))
    end
    return found
end
