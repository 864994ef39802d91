# Copying between libtorch's row-major order and Julia's column-major one, which reverses the axes.
# The leading axes are taken as the rows of one matrix and the others as its columns, and that is
# transposed in tiles. permutedims! takes several times as long.

const _Lanes{T,N} = NTuple{N,VecElement{T}}

_lane_name(stage::Int, k::Int) = Symbol("v" * string(stage) * "_" * string(k))

@generated function _transpose_block(to::Ptr{T}, from::Ptr{T}, to_rows, from_columns, i, j, ::Val{N}) where {T,N}
    code, stages, n = Any[], trailing_zeros(N::Int), N::Int
    for k in 1:n
        push!(code, :($(_lane_name(0, k)) = unsafe_load(Ptr{_Lanes{T,N}}(from + sizeof(T) * (i + from_columns[j+$k])))))
    end
    for stage in 1:stages, k in 1:n
        a, b, mixed = _lane_name(stage - 1, (k + 1) ÷ 2), _lane_name(stage - 1, (k + 1) ÷ 2 + n ÷ 2), Expr(:tuple)
        for lane in (isodd(k) ? (1:n÷2) : (n÷2+1:n))
            push!(mixed.args, :($a[$lane]), :($b[$lane]))
        end
        push!(code, :($(_lane_name(stage, k)) = $mixed))
    end
    for k in 1:n
        push!(code, :(unsafe_store!(Ptr{_Lanes{T,N}}(to + sizeof(T) * (j + to_rows[i+$k])), $(_lane_name(stages, k)))))
    end
    return Expr(:block, Expr(:meta, :inline), :(@inbounds begin $(code...) end), nothing)
end

function _transpose(to::Ptr{T}, from::Ptr{T}, to_rows, from_columns) where {T}
    rows, columns = length(to_rows), length(from_columns)
    lanes = sizeof(T) <= 2 ? 8 : sizeof(T) <= 8 ? 4 : 1
    whole_rows, whole_columns = lanes == 1 ? (0, 0) : (rows - rows % lanes, columns - columns % lanes)
    # Writing a few rows from end to end is fastest, while the lines that they read fit in the cache.
    # With more than two axes, those lines are far apart and meet in few sets of the cache.
    height, width = to_rows isa Vector ? (lanes, 384) : (8, 4096)
    for first_column in 0:width:columns-1, first_row in 0:height:rows-1
        row_end, column_end = min(first_row + height, rows), min(first_column + width, columns)
        for j in first_column:lanes:min(column_end, whole_columns)-1, i in first_row:lanes:min(row_end, whole_rows)-1
            _transpose_block(to, from, to_rows, from_columns, i, j, Val(lanes))
        end
        (row_end > whole_rows || column_end > whole_columns) || continue
        for i in first_row:row_end-1, j in (i < whole_rows ? max(first_column, whole_columns) : first_column):column_end-1
            @inbounds unsafe_store!(to, unsafe_load(from, 1 + i + from_columns[j+1]), 1 + j + to_rows[i+1])
        end
    end
    return nothing
end

"The offset of each index of some axes in the array that has them reversed, and `step` elements to each."
function _reversed_offsets(sizes::Vector{Int}, step::Int)
    length(sizes) == 1 && return range(0; step, length=sizes[1])
    offsets = [0]
    for axis in eachindex(sizes)
        offsets = vec(offsets .+ (0:sizes[axis]-1)' .* (step * prod(sizes[axis+1:end])))
    end
    return offsets
end

_bits_type(bytes::Int) = (UInt8, UInt16, UInt32, UInt64, NTuple{2,UInt64})[trailing_zeros(bytes) + 1]

"Copy a column-major array of this size into one whose axes are reversed."
function _reverse_axes(to::Ptr{Cvoid}, from::Ptr{Cvoid}, size::Vector{Int}, element_size::Int)
    sizes = filter(!=(1), size)
    if length(sizes) < 2 || 0 in sizes
        return unsafe_copyto!(Ptr{UInt8}(to), Ptr{UInt8}(from), prod(sizes) * element_size)
    end
    # Not inferred, so that only the element sizes and the ranks that a program uses are compiled.
    bits = _bits_type(element_size)
    length(sizes) == 2 || return Base.invokelatest(_reverse_many, Ptr{bits}(to), Ptr{bits}(from), sizes)
    rows, columns = range(0; step=sizes[2], length=sizes[1]), range(0; step=sizes[1], length=sizes[2])
    return Base.invokelatest(_transpose, Ptr{bits}(to), Ptr{bits}(from), rows, columns)
end

function _reverse_many(to::Ptr{T}, from::Ptr{T}, sizes::Vector{Int}) where {T}
    split = argmin([max(prod(sizes[1:k]), prod(sizes[k+1:end])) for k in 1:length(sizes)-1])
    leading, trailing = sizes[1:split], sizes[split+1:end]
    return _transpose(to, from, _reversed_offsets(leading, prod(trailing)), _reversed_offsets(reverse(trailing), prod(leading)))
end
