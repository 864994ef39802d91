# Views that strides cannot express. Julia reshapes column by column and a tensor mostly lies row by
# row, so `vec` of a matrix is one. Such a scattered view holds no values, only where they are.

"""
The view's own handle is its frame: a tensor on the meta device, whose size, strides and offset
pick from `positions`. Those are linear indexes of `source`, which is never scattered itself.
"""
struct _Scatter
    source::Tensor
    source_sizes::Vector{Int}
    positions::AbstractArray{Int}
end

"""
The positions of a view such as `Symmetric(t)`, which is only read. They may repeat, and 0 stands for
a zero. `whole` makes all of the view from its source, or is nothing for a part of such a view.
"""
struct _Pattern <: AbstractVector{Int}
    positions::AbstractArray{Int}
    whole::Any
end

Base.size(pattern::_Pattern) = (length(pattern.positions),)
Base.getindex(pattern::_Pattern, index::Int) = pattern.positions[index]::Int

_is_scattered(tensor::Tensor) = tensor.scatter !== nothing
_is_patterned(tensor::Tensor) = _is_scattered(tensor) && tensor.scatter.positions isa _Pattern

"The function that makes this view from its source, if there is one."
_maker_of(tensor::Tensor) = _is_patterned(tensor) ?
    Base.invokelatest(_maker_of_pattern, tensor) :
    nothing

function _maker_of_pattern(tensor::Tensor)
    pattern = (tensor.scatter::_Scatter).positions::_Pattern
    is_whole = size(tensor) == size(pattern.positions) && aten_is_contiguous(_reversed(tensor))
    return is_whole ? pattern.whole : nothing
end

const _ROW_MAJOR = 0

_fresh(tensor::Tensor) = aten_clone(tensor; memory_format = _ROW_MAJOR)

"The same memory with the axes reversed, so that libtorch's order of elements is Julia's."
_reversed(tensor::Tensor) = aten_permute(tensor, collect((ndims(tensor) - 1):-1:0))

"A copy of the elements as a vector, in Julia's order."
_flattened(tensor::Tensor) = aten_view(_fresh(_reversed(_gathered(tensor))), [length(tensor)])

"A vector's memory in another size, filled in Julia's order."
_unflattened(flat::Tensor, sizes::Vector{Int}) = _reversed(aten_view(flat, reverse(sizes)))

"A view of the elements at these linear indexes, in their shape."
function _scattered(tensor::Tensor, @nospecialize(linear::AbstractArray{Int}))
    view = _unflattened(
        aten_empty_memory_format([length(linear)]; dtype = UInt8, device = "meta"),
        Int[size(linear)...],
    )
    source, positions = _is_scattered(tensor) ?
        _located(tensor, vec(collect(linear))) :
        (tensor, linear)
    _is_patterned(tensor) && (positions = _Pattern(positions, nothing))
    # A handle of its own, which the caller cannot free, to what stays the same tensor.
    view.scatter = _Scatter(aten_to_dtype(source, _facts(source).dtype), _sizes(source), positions)
    return view
end

"A view in which `positions` has a linear index of the tensor, or 0, for each element."
function _patterned(
    tensor::Tensor,
    @nospecialize(positions::AbstractArray{Int}),
    @nospecialize(whole),
)
    view = _scattered(_is_scattered(tensor) ? _source_of(tensor) : tensor, positions)
    if _is_scattered(tensor)
        positions, whole = Array(positions), nothing
        used = findall(!=(0), positions)
        positions[used] = last(_located(tensor, positions[used]))
    end
    scatter = view.scatter::_Scatter
    view.scatter = _Scatter(scatter.source, scatter.source_sizes, _Pattern(positions, whole))
    return view
end

function _source_of(view::Tensor)
    scatter = view.scatter::_Scatter
    _sizes(scatter.source) == scatter.source_sizes ||
        throw(ArgumentError("this is a view of a tensor whose size has since changed"))
    return scatter.source
end

"Have a scattered view take its elements from the same places of another tensor."
function _with_source!(view::Tensor, source::Tensor)
    scatter = view.scatter::_Scatter
    _sizes(source) == scatter.source_sizes || _refuse_scattered()
    view.scatter = _Scatter(source, scatter.source_sizes, scatter.positions)
    return view
end

@noinline _refuse_scattered() = throw(ArgumentError(
    "this needs a tensor's own memory, and got a view of elements that do not lie evenly in another's. Give it that other tensor, or a copy.",
))

"The tensor that holds the elements at these linear indexes, and their linear indexes there."
function _located(tensor::Tensor, linear::Vector{Int})
    _is_scattered(tensor) || return tensor, linear
    sizes, steps, start = _sizes(tensor), _strides(tensor), _facts(tensor).offset + 1
    picked = similar(linear)
    for i in eachindex(linear)
        rest, picked[i] = linear[i] - 1, start
        for axis in eachindex(sizes)
            rest, index = divrem(rest, sizes[axis])
            picked[i] += index * steps[axis]
        end
    end
    return _source_of(tensor), (tensor.scatter::_Scatter).positions[picked]::Vector{Int}
end

# With one index for each axis, as `take` would keep the source for its gradient, and so forbid writes.
function _coordinates(sizes::Vector{Int}, linear::Vector{Int})
    table = Matrix{Int64}(undef, length(linear), length(sizes))
    for i in eachindex(linear)
        rest = linear[i] - 1
        for axis in eachindex(sizes)
            rest, table[i, axis] = divrem(rest, sizes[axis])
        end
    end
    return aten_unbind_int(at_tensor_of_data(table, [length(sizes), length(linear)], 8, Int64), 0)
end

_integers_like(tensor::Tensor) = aten_view_dtype(
    tensor,
    (UInt8, Int16, Int32, Int64)[trailing_zeros(_facts(tensor).element_size) + 1],
)

"The values as a dtype that libtorch's operators can move about."
function _as_bits(tensor::Tensor)
    eltype(tensor) <: _Computable && return tensor
    _refuse_gradient("this use of $(eltype(tensor))", (tensor,))
    return _integers_like(aten_resolve_conj(tensor))
end

# libtorch would carry out a pending conjugation or negation on all of a tensor, to index a part.
function _flipped_as(source::Tensor, tensor::Tensor)
    aten_is_conj(source) && (tensor = aten_conj(tensor))
    return aten_is_neg(source) ? aten__neg_view(tensor) : tensor
end

_indexable(source::Tensor) = _as_bits(aten_atleast_1d(_flipped_as(source, source)))

"A copy of the elements at these linear indexes, as a vector."
function _take(tensor::Tensor, linear::Vector{Int})
    source, positions = _located(tensor, linear)
    stored = _indexable(source)
    taken = aten_index_Tensor(stored, _coordinates(_sizes(stored), max.(positions, 1)))
    if _is_patterned(tensor)
        is_zero = at_tensor_of_data(Vector{Bool}(positions .== 0), [length(positions)], 1, Bool)
        taken = aten_masked_fill_Scalar(
            taken,
            aten_to_dtype_layout(is_zero; device = device(taken)),
            0,
        )
    end
    eltype(taken) === eltype(source) || (taken = aten_view_dtype(taken, eltype(source)))
    flipped = _flipped_as(source, taken)
    return flipped === taken ? taken : _fresh(flipped)
end

"Write a vector of the tensor's own type to these linear indexes, and touch no other element."
function _put!(tensor::Tensor, linear::Vector{Int}, values::Tensor)
    isempty(linear) && return nothing
    _is_patterned(tensor) &&
        throw(ArgumentError(
            "a Symmetric, Diagonal or triangular view is only read. Write to its tensor, or to a copy.",
        ))
    any((_strides(tensor) .== 0) .& (_sizes(tensor) .> 1)) &&
        throw(ArgumentError("this tensor has been expanded, so that its elements share memory"))
    source, positions = _located(tensor, linear)
    stored = _indexable(source)
    coordinates = _coordinates(_sizes(stored), positions)
    aten_index_put_(stored, coordinates, _as_bits(_flipped_as(source, values)))
    return nothing
end

"Whether a scattered view is a reshape of all of its source, which needs no indexes."
function _is_reshape(view::Tensor)
    positions = (view.scatter::_Scatter).positions
    return positions === Base.OneTo(length(view)) && aten_is_contiguous(_reversed(view))
end

"The tensor itself or, for a scattered view, a copy that lies in Julia's order."
@inline _gathered(tensor::Tensor) = _is_scattered(tensor) ?
    Base.invokelatest(_take_all, tensor)::Tensor :
    tensor

function _take_all(view::Tensor)
    make = _maker_of(view)
    make === nothing || return _unflattened(_flattened(make(_source_of(view))), _sizes(view))
    flat = _is_reshape(view) ? _flattened(_source_of(view)) : _take(view, collect(1:length(view)))
    return _unflattened(flat, _sizes(view))
end

function _put_all!(view::Tensor, values::Tensor)
    source, flat = _source_of(view), _flattened(aten_expand(values, _sizes(view)))
    _is_reshape(view) && return at_copy_(source, _unflattened(flat, _sizes(source)))
    fitting = aten_to_dtype_layout(flat; dtype = eltype(source), device = device(source))
    return _put!(view, collect(1:length(view)), fitting)
end

# Julia 1.12 would take two seconds to compile its parser for `function (f::T)(...)`.
(::_Function{:at_copy_})(target::Tensor, values::Tensor) = _copy_into!(target, values)

function _copy_into!(target::Tensor, values::Tensor)
    _is_scattered(target) || return _call(at_copy_, (target, _gathered(values)), (;))
    Base.invokelatest(_put_all!, target, values)
    return nothing
end
