# cholesky, qr, svd and eigen. LinearAlgebra's own types for their results hold only AbstractArrays.

"Its properties are those of LinearAlgebra's `kind`. Destructuring gives the first `count`."
struct Factors{kind}
    parts::NamedTuple
    count::Int
end

Base.getproperty(factors::Factors, name::Symbol) = getproperty(getfield(factors, :parts), name)
Base.propertynames(factors::Factors) = keys(getfield(factors, :parts))
function Base.iterate(factors::Factors, index::Int = 1)
    return index > getfield(factors, :count) ?
        nothing :
        (getfield(factors, :parts)[index], index + 1)
end
Base.show(io::IO, factors::Factors{kind}) where {kind} = print(io, kind, getfield(factors, :parts))

"The matrix in a type that LAPACK has."
function _factorable(tensor::Tensor)
    ndims(tensor) == 2 || throw(DimensionMismatch("a tensor of size $(size(tensor)) is no matrix"))
    return _cast(_gathered(tensor), promote_type(float(eltype(tensor)), Float32))
end

function _require_finite(tensor::Tensor)
    _any(aten_logical_not(aten_isfinite(tensor))) &&
        throw(ArgumentError("the matrix has an Inf or a NaN"))
    return tensor
end

_is_hermitian(matrix::Tensor) = !_any(aten_ne_Tensor(matrix, aten_mH(matrix)))

function LinearAlgebra.cholesky(tensor::Tensor; check::Bool = true)
    matrix = _factorable(_require_square(tensor))
    lower, code = aten_linalg_cholesky_ex(matrix)
    info = !_is_hermitian(matrix) ? -1 : _has_values(code) ? Int(code[]) : 0
    check && info != 0 && throw(LinearAlgebra.PosDefException(info))
    lower = _cast(lower, float(eltype(tensor)))
    return Factors{:Cholesky}((L = lower, U = lower', info = info), 2)
end

LinearAlgebra.issuccess(factors::Factors{:Cholesky}) = factors.info == 0
LinearAlgebra.isposdef(factors::Factors{:Cholesky}) = factors.info == 0

function _lower(factors::Factors{:Cholesky})
    return factors.info == 0 ? factors.L : throw(LinearAlgebra.PosDefException(factors.info))
end

function Base.:\(factors::Factors{:Cholesky}, b::Union{Tensor, AbstractArray})
    solve = (lower, b) -> aten_view(aten_cholesky_solve(_padded(b, 2), lower), _sizes(b))
    return _by_lapack(
        (lower, b) -> lower' \ (lower \ b),
        solve,
        _lower(factors),
        _right_side(factors.L, b),
    )
end

Base.inv(factors::Factors{:Cholesky}) = factors \ one(factors.L)
LinearAlgebra.det(factors::Factors{:Cholesky}) = prod(abs2, aten_diagonal(_lower(factors)))
LinearAlgebra.logdet(factors::Factors{:Cholesky}) = 2 *
    sum(log, real(aten_diagonal(_lower(factors))))

"""
The `Q` of a tall matrix. As in Julia it is square, and yet `Q * R` and `Matrix(Q)` take only its first
columns. libtorch has a gradient for only those.
"""
struct TallQ
    thin::Tensor
    source::Tensor
end

function _square(q::TallQ)
    _is_tracked(q.thin) &&
        throw(ArgumentError(
            "only the first columns of this Q can keep the gradient of a tensor. Write Q[:, 1:$(size(q.thin, 2))].",
        ))
    return first(aten_linalg_qr(q.source, "complete"))
end

Base.size(q::TallQ) = (size(q.thin, 1), size(q.thin, 1))
Base.size(q::TallQ, axis::Integer) = axis <= 2 ? size(q)[axis] : 1
Base.lastindex(q::TallQ, axis::Integer) = size(q, axis)
Base.Matrix(q::TallQ) = Matrix(q.thin)
Base.Array(q::TallQ) = Array(q.thin)
Tensor(q::TallQ) = copy(q.thin)
Base.adjoint(q::TallQ) = _square(q)'
Base.broadcastable(q::TallQ) = _square(q)
Base.:*(a::Union{Tensor, AbstractArray}, q::TallQ) = a * _square(q)
Base.:*(q::TallQ, b::Union{Tensor, AbstractArray}) = (
    size(b, 1) == size(q.thin, 2) ? q.thin : _square(q)
) *
    b

function Base.getindex(q::TallQ, rows, columns)
    is_thin = columns isa Union{Int, AbstractVector{Int}} && all(<=(size(q.thin, 2)), columns)
    return (is_thin ? q.thin : _square(q))[rows, columns]
end

function LinearAlgebra.qr(tensor::Tensor)
    matrix = _factorable(ndims(tensor) == 1 ? _padded(tensor, 2) : tensor)
    q, r = aten_linalg_qr(matrix)
    is_tall = size(q, 1) > size(q, 2)
    return Factors{:QR}((Q = is_tall ? TallQ(q, _fresh(aten_detach(matrix))) : q, R = r), 2)
end

function Base.:\(factors::Factors{:QR}, b::Union{Tensor, AbstractArray})
    return factors.R \ (Tensor(factors.Q)' * _right_side(factors.Q, b))
end

function LinearAlgebra.svd(tensor::Tensor; full::Bool = false)
    matrix = _require_finite(_factorable(ndims(tensor) == 1 ? _padded(tensor, 2) : tensor))
    # libtorch would leave the gradient of the further vectors out.
    full && size(matrix, 1) != size(matrix, 2) && _refuse_gradient("svd with full=true", (matrix,))
    u, s, vt = aten_linalg_svd(matrix, full)
    return Factors{:SVD}((U = u, S = s, V = vt', Vt = vt), 3)
end

function Base.:\(factors::Factors{:SVD}, b::Union{Tensor, AbstractArray})
    s = factors.S
    kept = 1:count(s .> eps(eltype(s)) * first(s))
    return factors.V[:, kept] * ((factors.U[:, kept]' * _right_side(factors.U, b)) ./ s[kept])
end

"Sorted as Julia does it, and real if all of a real matrix's eigenvalues are."
function _general_eigen(matrix::Tensor)
    values, vectors = aten_linalg_eig(matrix)
    _has_values(matrix) || return values, vectors
    plain = Array(values)
    order = sortperm(plain; by = reim)
    is_real = eltype(matrix) <: Real && isreal(plain)
    return map(is_real ? real : identity, (values[order], vectors[:, order]))
end

function LinearAlgebra.eigen(tensor::Tensor)
    matrix = _require_finite(_factorable(_require_square(tensor)))
    values, vectors = (_is_hermitian(matrix) ? aten_linalg_eigh : _general_eigen)(matrix)
    stays_symmetric = _maker_of(tensor) in (_from_upper, _from_lower)
    if _is_tracked(matrix) && !stays_symmetric && _is_hermitian(matrix) && _has_values(matrix)
        values, vectors = _in_every_direction(matrix, values, vectors)
    end
    return Factors{:Eigen}((; values, vectors), 2)
end

"""
libtorch's gradient for a Hermitian matrix leaves out the changes after which it would be none. The
general one has those too, but needs eigenvalues that are apart.
"""
function _in_every_direction(matrix::Tensor, values::Tensor, vectors::Tensor)
    plain = Array(values)
    all(diff(plain) .> sqrt(eps(eltype(plain))) * maximum(abs, plain; init = 0)) ||
        return values, vectors
    general_values, general = _general_eigen(matrix)
    phases = no_grad(() -> sign.(sum(conj(general) .* vectors; dims = 1)))
    return real(general_values), general .* phases
end

LinearAlgebra.eigvals(tensor::Tensor) = LinearAlgebra.eigen(tensor).values
LinearAlgebra.eigvecs(tensor::Tensor) = LinearAlgebra.eigen(tensor).vectors
