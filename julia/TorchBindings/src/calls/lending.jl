# Giving a scattered view to libtorch, which knows only strides. A function's trait says how:
#
# - `of_shape`: it only rearranges its first tensor, or asks for its size. It gets the frame.
# - `of_elements`: it sees each element of its first tensor anew, in the same place. It gets the source.
# - `keeps`: it holds on to the tensor itself, for which no copy could stand. It is refused.
#
# Any other gets a copy for that call. What it writes there is written back here, and nowhere else.
# The slow paths are not inferred, as every function would then be compiled with all that they call.

"The copy that stands for a view. `before` has its first values, if the call may write."
struct _Loan
    view::Tensor
    copy::Tensor
    before::Union{Tensor, Nothing}
    identity::Vector{Int}
    version::Int64
end

function _Loan(view::Tensor, may_write::Bool)
    copy = _gathered(view)
    before = may_write ? _flattened(aten_detach(copy)) : nothing
    return _Loan(view, copy, before, _identity_of(copy), _facts(copy).version)
end

_raw(loan::_Loan) = _raw(loan.copy)

# Before a call, each of these takes a tensor, a list of them, or the null of an absent one.

_lent(null::_Pointer, ::Bool) = null
@noinline _lent(tensor::Tensor, may_write::Bool) = _is_scattered(tensor) ?
    Base.invokelatest(_Loan, tensor, may_write)::_Loan :
    tensor
function _lent(list::_Memory, may_write::Bool)
    owners = list.owners::Vector{Any}
    for i in eachindex(owners)
        owners[i] isa Tensor && _is_scattered(owners[i]::Tensor) || continue
        owners[i] = _lent(owners[i]::Tensor, may_write)
        list.items[i] = _raw(owners[i]::_Loan)
    end
    return list
end

_kept(null::_Pointer) = null
_kept(tensor::Tensor) = _is_scattered(tensor) ? _refuse_scattered() : tensor
_kept(list::_Memory) = (foreach(_kept, list.owners::Vector{Any}); list)

_elements_of(null::_Pointer) = null
@noinline _elements_of(tensor::Tensor) = _is_scattered(tensor) ?
    Base.invokelatest(_source_of, tensor)::Tensor :
    tensor

# After a call, these make each result that views a scattered tensor one itself.

@inline function _after(@nospecialize(f), given, result)
    given isa Tensor && _is_scattered(given) && Base.invokelatest(f, given, result)
    return nothing
end

function _share_scatter(view::Tensor, @nospecialize(result))
    return foreach(frame -> frame.scatter = view.scatter, _tensors_in(result))
end

function _share_frame(view::Tensor, @nospecialize(result))
    result isa Tensor && _is_usable(result) || return nothing
    other = aten_alias(view)
    _exchange!(result, other)
    return _with_source!(result, other)
end

_settle(::Union{Tensor, _Pointer}, result) = nothing
@noinline _settle(loan::_Loan, @nospecialize(result)) = (
    Base.invokelatest(_take_back, loan, result);
    nothing
)
function _settle(list::_Memory, @nospecialize(result))
    for owner in list.owners::Vector{Any}
        owner isa _Loan && _settle(owner, result)
    end
end

function _take_back(loan::_Loan, @nospecialize(result))
    loan.before === nothing || _write_back(loan, loan.before)
    for tensor in _tensors_in(result)
        _is_usable(tensor) && _facts(tensor).storage == _facts(loan.copy).storage || continue
        _exchange!(tensor, _view_like(tensor, loan))
    end
end

function _write_back(loan::_Loan, before::Tensor)
    view, copy = loan.view, loan.copy
    _identity_of(copy) == loan.identity || _refuse_scattered()
    is_marked = _facts(copy).version != loan.version
    is_marked && (_is_tracked(copy) || !_has_values(copy)) && return _put_all!(view, copy)
    _has_values(copy) || return nothing
    # By value, as some kernels leave the version alone. And only what has changed, as another thread
    # may have written the rest.
    after = _flattened(aten_detach(copy))
    changed = _differing(before, after)
    isempty(changed) && !is_marked && return nothing
    target = is_marked ? view : aten_detach(view)
    length(changed) == length(view) && return _put_all!(target, aten_detach(copy))
    return _put!(target, changed, _take(after, changed))
end

"The indexes at which two vectors have other bits."
function _differing(a::Tensor, b::Tensor)
    parts = x -> _integers_like(eltype(x) <: Complex ? aten_view_as_real(x) : aten_unsqueeze(x, 1))
    found = aten_nonzero(aten_any_dim(aten_ne_Tensor(parts(a), parts(b)), 1))
    indexes = Vector{Int64}(undef, length(found))
    at_copy_data(found, indexes, length(indexes), 8)
    return indexes .+ 1
end

"What a view of a loan's copy is to that copy, this is to the loan's own view."
function _view_like(tensor::Tensor, loan::_Loan)
    eltype(tensor) === eltype(loan.copy) && _flipped_as(tensor, tensor) === tensor ||
        _refuse_scattered()
    is_detached = at_requires_grad(tensor) < at_requires_grad(loan.copy)
    view = is_detached ? aten_detach(loan.view) : aten_alias(loan.view)
    _identity_of(tensor) == loan.identity && return view
    flat = _scattered(view, 1:length(view))
    scatter, flat.scatter = flat.scatter, nothing
    frame = aten_as_strided(flat, _sizes(tensor), _strides(tensor), _facts(tensor).offset)
    frame.scatter = scatter
    return frame
end

"""
Call a model or an operator by `f(lent)`, where `lent` gives what is to stand for each of the
tensors that are nested in `inputs`.
"""
function _lending(@nospecialize(f), @nospecialize(inputs))
    tensors = _tensors_in(inputs)
    any(_is_scattered, tensors) || return f(identity)
    return Base.invokelatest(_with_loans, f, tensors)
end

function _with_loans(@nospecialize(f), tensors::Vector{Tensor})
    filter!(_is_usable, tensors)
    loans = IdDict{Tensor, _Loan}(
        view => _Loan(view, true)
        for view in tensors
        if _is_scattered(view)
    )
    shared = Pair{Tensor, Int64}[
        view => _facts(view).version
        for view in keys(loans)
        if any(other -> other !== view && _may_overlap(other, view), tensors)
    ]
    result = f(tensor -> haskey(loans, tensor) ? loans[tensor].copy : tensor)
    foreach(loan -> _take_back(loan, result), values(loans))
    # Within the call, neither input could see what was written to the other.
    all(((view, version),) -> _facts(view).version == version, shared) ||
        throw(ArgumentError(
            "this call has written to memory that two of its inputs share, one of them through a reshape or a view with indexes. Give it a copy of that one.",
        ))
    return result
end

function _tensors_in(@nospecialize(value), found::Vector{Tensor} = Tensor[])
    value isa Tensor && return push!(found, value)
    is_nested = value isa Union{Tuple, NamedTuple, AbstractVector, AbstractDict}
    is_nested && !(value isa AbstractVector{<:Number}) || return found
    for item in _items_of(value isa AbstractDict ? values(value) : value)
        _tensors_in(item, found)
    end
    return found
end
