"JLD2 stores a handle as Serialization does. By itself it would store only a null pointer."
module JLD2Ext

import JLD2

include("parent.jl")
using .Bindings: AbstractOptimizer, ExportedModel, Handle, Tensor, TensorView, asarray
using .Bindings.Arrays: _restored, _saved
using .Bindings.Training: _refuse_copy

const _FORMAT = 1
# Mutable, or JLD2 would store a tensor that two fields share twice.
const _Stored = Base.RefValue{@NamedTuple{format::Int, value::Any}}
const _Storable = Union{Handle, ExportedModel, TensorView, AbstractOptimizer}

JLD2.writeas(::Type{<:_Storable}) = _Stored
JLD2.wconvert(::Type{_Stored}, value::Union{Handle, ExportedModel}) = _Stored((
    format = _FORMAT,
    value = _saved(value),
))
JLD2.wconvert(::Type{_Stored}, view::TensorView) = JLD2.wconvert(_Stored, view.owner)
JLD2.wconvert(::Type{_Stored}, ::AbstractOptimizer) = _refuse_copy()

function JLD2.rconvert(type::Type{<:_Storable}, stored::_Stored)
    stored[].format == _FORMAT || throw(ArgumentError("this was saved by a later torchart"))
    type <: TensorView && return asarray(_restored(Tensor, stored[].value))
    value = _restored(type, stored[].value)
    return value isa Handle ? _without_finalizer(value) : value
end

# JLD2 copies the fields of what `rconvert` gives into what `newstruct` has made, and only one may free.
isdefined(JLD2, :newstruct) && @eval JLD2.newstruct(type::Type{<:Handle}) = type(C_NULL)

function _without_finalizer(handle::Handle)
    other = ccall(:jl_new_struct_uninit, Any, (Any,), typeof(handle))
    foreach(i -> setfield!(other, i, getfield(handle, i)), 1:nfields(handle))
    setfield!(handle, :pointer, C_NULL)
    return other
end

end
