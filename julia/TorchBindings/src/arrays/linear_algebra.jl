# LinearAlgebra's functions of matrices and vectors.

function _require_square(tensor::Tensor)
    ndims(tensor) == 2 && size(tensor, 1) == size(tensor, 2) && return tensor
    throw(DimensionMismatch("a tensor of size $(size(tensor)) is not a square matrix"))
end

# Its corners are neither singular nor triangular, and every type can hold it.
const _SAMPLE = Bool[1 1 0; 1 0 1; 0 1 1]

"The type of Julia's result. Where that is not plain, Julia computes it for a small sample."
function _lapack_type(@nospecialize(f), @nospecialize(operands::Tuple))
    types = DataType[eltype(operand) for operand in operands]
    types[1] <: LinearAlgebra.BlasFloat && all(==(types[1]), types) && return types[1]
    is_plain = f === LinearAlgebra.logdet || any(type -> type <: NarrowFloat, types)
    is_plain && return float(promote_type(types...))
    rows, columns = size(operands[1])
    rows, columns = 2 + (rows > columns), 2 + (columns > rows)
    samples = Any[types[1].(_SAMPLE[1:rows, 1:columns])]
    length(operands) == 2 && push!(samples, ones(types[2], (rows, 2)[1:ndims(operands[2])]))
    return eltype(f(samples...))
end

"What `f` gives for arrays, by an operator that calls LAPACK."
function _by_lapack(@nospecialize(f), @nospecialize(operator), @nospecialize(operands...))
    like, type = _first_tensor(operands), _lapack_type(f, operands)
    working = promote_type(
        type,
        Float32,
        (eltype(each) <: Complex ? ComplexF32 : Bool for each in operands)...
    )
    tensors = Tensor[_as_tensor(operand, working, like) for operand in operands]
    # LAPACK's libraries differ in what they make of a NaN or an infinity.
    if all(_is_checked, tensors) &&
            any(each -> _any(aten_logical_not(aten_isfinite(each))), tensors)
        return _in_julia(f, operands...; name = f)
    end
    result = operator(tensors...)::Tensor
    return _cast(result, eltype(result) <: Real ? real(type) : type)
end

function _right_side(@nospecialize(a), @nospecialize(b))
    ndims(b) in (1, 2) && size(a, 1) == size(b, 1) ||
        throw(DimensionMismatch("a system of size $(size(a)) has no right side of size $(size(b))"))
    return _united(b)
end

function _solved(@nospecialize(a), @nospecialize(b))
    a, b = _united(a), _right_side(a, b)
    ndims(a) == 2 && size(a, 1) == size(a, 2) && return _by_lapack(\, aten_linalg_solve, a, b)
    ndims(a) == 2 || return _in_julia(\, a, b)
    return _by_lapack(
        \,
        (a, b) -> aten_view(_least_squares(a, _padded(b, 2)), [size(a, 2); _sizes(b)[2:end]]),
        a,
        b,
    )
end

"The solution with the least residual and, of those, the least norm."
function _least_squares(a::Tensor, b::Tensor)
    precision(tensor) = Float64(eps(real(eltype(tensor))))
    cutoff = minimum(size(a)) * precision(a)
    # Then rounding cannot pass for a part of the rank, however long the columns are.
    device(a) == "cpu" &&
        ((a, b) = (_cast(each, promote_type(eltype(a), Float64)) for each in (a, b)))
    cutoff = max(cutoff, sqrt(maximum(size(a))) * precision(a))
    is_tall = size(a, 1) > size(a, 2)
    if !isempty(a)
        # The rank does not depend on each column's unit.
        tall = is_tall ? a : aten_mH(a)
        units = max.(maximum(abs, aten_detach(tall); dims = 1), floatmin(real(eltype(a))))
        q, r = aten_linalg_qr(tall ./ units)
        spread = aten_linalg_svdvals(aten_detach(r))
        if !_any(aten_le_Tensor(view(spread, length(spread)), cutoff * view(spread, 1)))
            is_tall &&
                return aten_linalg_solve_triangular(r, aten_mH(q) * b; upper = true) ./
                    aten_t(units)
            return q * aten_linalg_solve_triangular(aten_mH(r), b ./ aten_t(units); upper = false)
        end
    end
    return aten_linalg_pinv_atol_rtol_float(a; rtol = cutoff) * b
end

function _matrix_power(matrix::Tensor, @nospecialize(exponent::Number))
    _require_square(matrix)
    is_usual = exponent isa Integer &&
        exponent >= 2 &&
        eltype(matrix) <: _Computable &&
        eltype(matrix) !== Bool
    is_usual && return aten_linalg_matrix_power(matrix, Int(exponent))
    exponent === 1 && return copy(matrix)
    exponent isa Integer &&
        exponent < 0 &&
        !(eltype(matrix) <: Integer) &&
        return inv(matrix)^-exponent
    return _in_julia(^, matrix, exponent)
end

function Base.inv(tensor::Tensor)
    return ndims(tensor) == 0 ?
        _each(inv, tensor) :
        _by_lapack(inv, aten_linalg_inv, _require_square(tensor))
end

function Base.exp(tensor::Tensor)
    return ndims(tensor) == 0 ?
        _each(exp, tensor) :
        _by_lapack(exp, aten_matrix_exp, _require_square(tensor))
end

function Base.one(tensor::Tensor)
    ndims(tensor) == 0 && return fill!(similar(tensor), true)
    return _as_tensor(
        Matrix(LinearAlgebra.I, size(_require_square(tensor))),
        eltype(tensor),
        tensor,
    )
end

LinearAlgebra.det(tensor::Tensor) = _by_lapack(
    LinearAlgebra.det,
    aten_linalg_det,
    _require_square(tensor),
)
LinearAlgebra.tr(tensor::Tensor) = reduce(+, aten_diagonal(_require_square(tensor)))

function LinearAlgebra.logdet(tensor::Tensor)
    result = _by_lapack(LinearAlgebra.logdet, aten_logdet, _require_square(tensor))
    return _checked(result, LinearAlgebra.logdet, tensor)
end

function LinearAlgebra.svdvals(tensor::Tensor)
    ndims(tensor) == 2 || return _in_julia(LinearAlgebra.svdvals, tensor)
    return _by_lapack(LinearAlgebra.svdvals, aten_linalg_svdvals, tensor)
end

"In units of the element that counts most, so that no power leaves the range of its type."
function _scaled_norm(tensor::Tensor, p::Float64)
    x = _cast(tensor, promote_type(float(eltype(tensor)), Float32))
    p in (0, 1, Inf, -Inf) && return aten_linalg_vector_norm(x, p)
    unit = aten_linalg_vector_norm(aten_detach(x), p > 0 ? Inf : -Inf)
    unit = ifelse.((unit .> 0) .& isfinite.(unit), max.(unit, floatmin(eltype(unit))), 1)
    return unit * aten_linalg_vector_norm(aten_div_Tensor(x, _cast(unit, real(eltype(x)))), p)
end

function LinearAlgebra.norm(tensor::Tensor, p::Real = 2)
    type = real(float(eltype(tensor)))
    isempty(tensor) && return _constant(false, type, tensor)
    _is_on_host(tensor) || return _cast(_scaled_norm(tensor, Float64(p)), type)
    # In double precision, so that no square of a Float32 overflows.
    wide = _cast(tensor, promote_type(eltype(tensor), Float64))
    result = aten_linalg_vector_norm(wide, Float64(p))
    if !(1.0e-100 < result[] < 1.0e100)
        _is_tracked(result) || return _in_julia(array -> LinearAlgebra.norm(array, p), tensor)
        result = _scaled_norm(wide, Float64(p))
    end
    return _cast(result, type)
end

function LinearAlgebra.normalize(tensor::Tensor, p::Real = 2)
    isempty(tensor) && return _in_julia(LinearAlgebra.normalize, tensor)
    return tensor / LinearAlgebra.norm(tensor, p)
end

function _dot(@nospecialize(a), @nospecialize(b))
    a, b = _united(a), _united(b)
    length(a) == length(b) ||
        throw(DimensionMismatch("the lengths $(length(a)) and $(length(b)) differ"))
    products = _each(*, _each(conj, a isa Tensor ? a[:] : _beside(Tensor(a[:]), b)), b[:])
    return eltype(products) === Bool ? sum(products) : _cast(sum(products), eltype(products))
end

function _kron(@nospecialize(a), @nospecialize(b))
    ndims(a) in (1, 2) && ndims(b) in (1, 2) ||
        throw(ArgumentError("kron takes vectors and matrices"))
    blocks = reshape(a, 1, size(a, 1), 1, size(a, 2)) .* reshape(b, size(b, 1), 1, size(b, 2), 1)
    sizes = [size(a, axis) * size(b, axis) for axis in 1:max(ndims(a), ndims(b))]
    return _like_row(_reshaped_copy(blocks, sizes), a, b)
end

for (left, right) in ((Tensor, Tensor), (Tensor, AbstractArray), (AbstractArray, Tensor))
    @eval LinearAlgebra.dot(a::$left, b::$right) = _dot(a, b)
    @eval Base.kron(a::$left, b::$right) = _kron(a, b)
    @eval function LinearAlgebra.cross(a::$left, b::$right)
        size(a) == size(b) == (3,) || throw(DimensionMismatch("cross takes two vectors of three"))
        return a[[2, 3, 1]] .* b[[3, 1, 2]] .- a[[3, 1, 2]] .* b[[2, 3, 1]]
    end
end

LinearAlgebra.dot(a::Number, b::Tensor) = conj(a) * _require_number(b, LinearAlgebra.dot)
LinearAlgebra.dot(a::Tensor, b::Number) = conj(_require_number(a, LinearAlgebra.dot)) * b

function LinearAlgebra.mul!(
    target::Tensor,
    a::Union{Tensor, AbstractArray},
    b::Union{Tensor, AbstractArray},
)
    product = a * b
    size(product) == size(target) ||
        throw(DimensionMismatch("the product has the size $(size(product))"))
    return _assign!(target, product)
end

LinearAlgebra.diagind(tensor::Tensor, k::Integer = 0) = LinearAlgebra.diagind(_outline(tensor), k)

for f in (:diag, :diagm, :triu, :tril)
    @eval function LinearAlgebra.$f(tensor::Tensor, arguments::Integer...)
        return _rearranged(numbers -> LinearAlgebra.$f(numbers, arguments...), tensor)
    end
end

for f in (:issymmetric, :ishermitian, :isposdef, :isdiag, :istriu, :istril, :rank)
    @eval LinearAlgebra.$f(tensor::Tensor) = LinearAlgebra.$f(_copy_for(LinearAlgebra.$f, tensor))
end

function _as_matrix(scaling::LinearAlgebra.UniformScaling, like::Tensor)
    type = _joined_type((like, scaling.λ))
    return _as_tensor(Matrix(scaling, size(_require_square(like))), type, like)
end

Base.:+(a::Tensor, b::LinearAlgebra.UniformScaling) = a + _as_matrix(b, a)
Base.:+(a::LinearAlgebra.UniformScaling, b::Tensor) = b + a
Base.:-(a::Tensor, b::LinearAlgebra.UniformScaling) = a + -b
Base.:-(a::LinearAlgebra.UniformScaling, b::Tensor) = -b + a
