# cat and its relatives, and so the syntax `[a; b]` and `[a b]`.

function _joined_type(@nospecialize(operands))
    type = Union{}
    for operand in operands
        type = promote_type(type, eltype(operand))
    end
    _dtype(type)
    return _unwidened(type, operands)
end

function _concatenated(pieces::Vector{Tensor}, axis::Int)
    joined = aten_cat(map(_as_bits, pieces), axis - 1)
    type = eltype(pieces[1])
    return eltype(joined) === type ? joined : aten_view_dtype(joined, type)
end

function _joined(axis::Int, @nospecialize(given))
    axis >= 1 || throw(ArgumentError("dimensions count from 1, so there is no dimension $axis"))
    operands = Any[_united(each) for each in given]
    like, type = _first_tensor(operands), _joined_type(operands)
    tensors = Tensor[_as_tensor(operand, type, like) for operand in operands]
    rank = max(axis, maximum(ndims, tensors))
    pieces = Tensor[
        aten_view(tensor, Int[size(tensor, each) for each in 1:rank])
        for tensor in tensors
    ]
    for piece in pieces, each in 1:rank
        each == axis ||
            size(piece, each) == size(pieces[1], each) ||
            throw(DimensionMismatch(
                "the sizes $(size(pieces[1])) and $(size(piece)) do not join along $axis",
            ))
    end
    return _concatenated(pieces, axis)
end

function _cat(@nospecialize(dims), @nospecialize(operands::Tuple))
    dims isa Integer && return _joined(Int(dims), operands)
    return _rearranged((numbers...) -> cat(numbers...; dims), operands...)
end

# A method must name Tensor, or it would take over calls that have none.
for count in 0:8
    names = Symbol[Symbol(:before, i) for i in 1:count]
    # With more unions than these, Julia 1.6 would take minutes to load the methods.
    declared = Any[:($name::$(count < 4 ? _Operand : Number)) for name in names]
    push!(declared, :(tensor::Tensor), :(others::Union{Tensor, _Operand}...))
    operands = :(($(names...), tensor, others...))
    @eval function Base.hvcat(rows::Tuple{Vararg{Int}}, $(declared...))
        return _rearranged((numbers...) -> hvcat(rows, numbers...), $operands...)
    end
    # Only a matrix, such as that of a rotation, often starts with more constants.
    count < 4 || continue
    @eval begin
        Base.vcat($(declared...)) = _joined(1, $operands)
        Base.hcat($(declared...)) = _like_row(_joined(2, $operands), $operands...)
        Base.cat($(declared...); dims) = _cat(dims, $operands)
    end
    VERSION >= v"1.7" &&
        @eval begin
            Base.hvncat(axis::Int, $(declared...)) = _joined(axis, $operands)
            function Base.hvncat(shape::Tuple, by_rows::Bool, $(declared...))
                return _rearranged((numbers...) -> hvncat(shape, by_rows, numbers...), $operands...)
            end
        end
end

# Every other way of joining asks for cat_size, and would take the tensor for one element.
function _refuse_joining()
    message = "tensors are joined only with numbers and arrays of numbers, and one of the first four " *
        "pieces has to be a tensor. For a list of tensors, write [a, b]."
    throw(ArgumentError(message))
end

Base.cat_size(::Tensor) = _refuse_joining()
Base.cat_size(::Tensor, _) = _refuse_joining()

function _reduced_by_joining(axis::Int, tensors::AbstractVector{Tensor})
    isempty(tensors) && throw(ArgumentError("there is nothing to join"))
    is_alone = length(tensors) == 1 && !(ndims(tensors[1]) in (1, 2))
    return is_alone ? tensors[1] : _joined(axis, tensors)
end

Base.reduce(::typeof(vcat), tensors::AbstractVector{Tensor}) = _reduced_by_joining(1, tensors)
Base.reduce(::typeof(hcat), tensors::AbstractVector{Tensor}) = _reduced_by_joining(2, tensors)

@static if VERSION >= v"1.9"
    Base.stack(items::Base.Generator{<:AbstractArray{Tensor}}; dims = :) = stack(
        collect(items);
        dims,
    )
    Base.stack(f, items::AbstractArray{Tensor}; dims = :) = stack(map(f, items); dims)
    function Base.stack(
        tensors::Union{AbstractVector{Tensor}, Tuple{Tensor, Vararg{Tensor}}};
        dims = :,
    )
        isempty(tensors) && throw(ArgumentError("there is nothing to stack"))
        axis = dims isa Colon ? ndims(first(tensors)) + 1 : Int(dims)
        all(tensor -> size(tensor) == size(first(tensors)), tensors) && axis >= 1 ||
            throw(DimensionMismatch("stack needs tensors of one size, and a dimension from 1 on"))
        return _joined(axis, Tensor[aten_unsqueeze(tensor, axis - 1) for tensor in tensors])
    end
end
