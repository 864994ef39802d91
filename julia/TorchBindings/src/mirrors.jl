# Sharing memory where libtorch's strides cannot. Julia reshapes column by column, and a tensor
# mostly lies row by row. Such a reshape or view is a copy that is kept equal to its source: each
# call that reads it first looks at the source's version, and each that writes it writes both.

mutable struct _Mirror
    source::Tensor
    indexes::Tuple # The copy holds `source[indexes...]`.
    copy::Tensor
    source_version::Int64
    copy_version::Int64
    records::Bool
end

const _UNKNOWN_VERSION = -1

function _mirrored(source::Tensor, @nospecialize(indexes::Tuple))
    # Its own handle, which the caller can neither free nor reshape.
    mirror = _Mirror(aten_alias(source), indexes, source[indexes...], 0, 0, _is_tracked(source))
    _note_versions(mirror)
    result = aten_alias(mirror.copy)
    result.mirror = mirror
    return result
end

function _note_versions(mirror::_Mirror)
    mirror.source_version = _facts(mirror.source).version
    mirror.copy_version = _facts(mirror.copy).version
    return nothing
end

@noinline function _refreshed(tensor::Tensor)
    # Not inferred, as every function would then be compiled with all that this calls.
    Base.invokelatest(_refresh, tensor.mirror)
    return tensor
end

function _refresh(mirror::_Mirror)
    source = _handle(Tensor, mirror.source)
    facts = _facts(source)
    if facts.version == mirror.source_version
        # An array may share pinned memory, and what is written through that changes no version.
        facts.is_pinned == 0 && return nothing
        current = no_grad(() -> source[mirror.indexes...])
        aten_equal(_as_bits(current), _as_bits(aten_detach(mirror.copy))) && return nothing
    end
    # A parameter's history does not change with its values, and the copy's should not grow.
    is_parameter = aten_is_leaf(source) && mirror.source_version != _UNKNOWN_VERSION
    _recording(!is_parameter && (mirror.records || _is_tracked(source))) do
        at_copy_(mirror.copy, source[mirror.indexes...])
    end
    return _note_versions(mirror)
end

_write_back(::_Pointer) = nothing
_write_back(list::_Memory) = foreach(_write_back, list.owners::Vector{Any})
function _write_back(tensor::Tensor)
    tensor.mirror === nothing || Base.invokelatest(_write_back, tensor.mirror)
    return nothing
end

function _write_back(mirror::_Mirror)
    _facts(mirror.copy).version == mirror.copy_version && return nothing
    # If the source refuses, the next read undoes the write.
    mirror.source_version = _UNKNOWN_VERSION
    mirror.source[mirror.indexes...] = mirror.copy
    return _note_versions(mirror)
end

"Return a call's result, in which a view of a mirror is one too."
@inline function _passing_mirror(argument, result)
    if argument isa Tensor && argument.mirror !== nothing
        Base.invokelatest(_pass_mirror, argument.mirror, result)
    end
    return result
end

function _pass_mirror(mirror::_Mirror, @nospecialize(result))
    for each in (result isa Union{Tuple, Vector{Tensor}} ? result : (result,))
        (each isa Tensor && _is_usable(each)) || continue
        _facts(each).storage == _facts(mirror.copy).storage && (each.mirror = mirror)
    end
end
