# Symmetric, Diagonal and triangular matrices. Each is a tensor that views the one it was made from.

"`whole` is quicker than indexes, but needs an element type that libtorch computes with."
function _structured(
    @nospecialize(kind),
    tensor::Tensor,
    @nospecialize(whole),
    @nospecialize(arguments...),
)
    positions = kind(LinearIndices(size(tensor)), arguments...)
    return _patterned(tensor, positions, eltype(tensor) <: _Computable ? whole : nothing)
end

_from_upper(matrix::Tensor) = aten_add_Tensor(aten_triu(matrix), aten_t(aten_triu(matrix, 1)))
_from_lower(matrix::Tensor) = _from_upper(aten_t(matrix))

function LinearAlgebra.Symmetric(tensor::Tensor, half::Symbol = :U)
    whole = half === :U ? _from_upper : _from_lower
    return _structured(LinearAlgebra.Symmetric, _require_square(tensor), whole, half)
end

function LinearAlgebra.Hermitian(tensor::Tensor, half::Symbol = :U)
    eltype(tensor) <: Real ||
        throw(ArgumentError(
            "Hermitian takes only a real tensor. For a complex one, write (t + t') / 2.",
        ))
    return LinearAlgebra.Symmetric(tensor, half)
end

for (kind, whole) in (:UpperTriangular => aten_triu, :LowerTriangular => aten_tril)
    @eval function LinearAlgebra.$kind(tensor::Tensor)
        return _structured(LinearAlgebra.$kind, _require_square(tensor), $whole)
    end
end

function LinearAlgebra.Diagonal(tensor::Tensor)
    ndims(tensor) == 2 && return LinearAlgebra.Diagonal(LinearAlgebra.diag(tensor))
    ndims(tensor) == 1 || throw(ArgumentError("Diagonal takes a vector or a matrix"))
    return _structured(
        numbers -> LinearAlgebra.Diagonal(1:length(numbers)),
        tensor,
        aten_diag_embed,
    )
end

"The vector of a `Diagonal`, by which a product needs no matrix. For anything else it is nothing."
function _diagonal_of(@nospecialize(operand))
    return operand isa Tensor && _maker_of(operand) === aten_diag_embed ?
        _source_of(operand) :
        nothing
end
