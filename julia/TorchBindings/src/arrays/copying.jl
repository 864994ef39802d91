# copy, deepcopy and Serialization. Their usual ways would copy a handle's pointer.

function _independent(tensor::Tensor)
    at_defined(tensor) == 0 && return at_new_tensor()
    return _like_row(aten_requires_grad_(aten_clone(aten_detach(tensor)), at_requires_grad(tensor)), tensor)
end

_independent(scalar::Scalar) = Scalar(_number(scalar))
_independent(value::IValue) = torchart_value_copy(value)
_independent(generator::Generator) = torchart_generator_copy(generator)
_independent(model::ScriptModule) = torchart_module_copy(model)
_independent(graph::OperatorGraph) = graph
_independent(::Optimizer) = throw(ArgumentError("an Optimizer cannot be copied, as it is tied to its parameters; make a new one"))
_independent(::CompiledModel) = throw(ArgumentError("an AOTInductor package cannot be copied; load it again"))

Base.copy(handle::Handle) = _independent(handle)
# Gradients flow through, so that a copy in a loss does not cut it. deepcopy starts afresh.
Base.copy(tensor::Tensor) = at_defined(tensor) == 0 ? at_new_tensor() : _like_row(aten_clone(tensor), tensor)

function Base.deepcopy_internal(handle::Handle, copies::IdDict)
    return get!(() -> _independent(handle), copies, handle)::typeof(handle)
end

_bytes(value::IValue) = Array(torchart_value_pickle(value))
_value_of(bytes::Vector{UInt8}) = torchart_value_unpickle(Tensor(bytes))

# A copy, as a view would take all of its base along.
_saved(tensor::Tensor) = at_defined(tensor) == 0 ? nothing : _bytes(ati_tensor(_independent(tensor)))
_saved(scalar::Scalar) = _number(scalar)
_saved(value::IValue) = _bytes(value)
_saved(handle::Handle) = throw(ArgumentError("a $(nameof(typeof(handle))) cannot be serialized; make it anew in the other process"))

_restored(::Type{Tensor}, bytes) = bytes === nothing ? at_new_tensor() : ati_to_tensor(_value_of(bytes))
_restored(::Type{Scalar}, number) = Scalar(number)
_restored(::Type{IValue}, bytes) = _value_of(bytes)

function Serialization.serialize(stream::AbstractSerializer, handle::Handle)
    Serialization.serialize_cycle_header(stream, handle) || serialize(stream, _saved(handle))
    return nothing
end

function Serialization.deserialize(stream::AbstractSerializer, type::Type{<:Handle})
    handle = _restored(type, deserialize(stream))
    Serialization.deserialize_cycle(stream, handle)
    return handle
end

Base.deepcopy_internal(view::TensorView, copies::IdDict) = asarray(Base.deepcopy_internal(view.owner, copies))

function Serialization.serialize(stream::AbstractSerializer, view::TensorView)
    Serialization.serialize_type(stream, typeof(view))
    serialize(stream, view.owner)
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{<:TensorView}) = asarray(deserialize(stream))
