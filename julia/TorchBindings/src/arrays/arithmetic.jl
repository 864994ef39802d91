# The operators without a dot. A tensor with no dimensions stands for a number.

const _Operand = Union{Number, AbstractArray}
const _MIXED = ((Tensor, Tensor), (Tensor, _Operand), (_Operand, Tensor))
const _NUMBERS = ((Tensor, Tensor), (Tensor, Number), (Number, Tensor))

_is_number(@nospecialize(operand)) = operand isa Number || ndims(operand) == 0

_is_row(tensor::Tensor) = tensor.is_row && ndims(tensor) == 2 && size(tensor, 1) == 1
_is_row(@nospecialize(other)) = other isa
    Union{LinearAlgebra.AdjointAbsVec, LinearAlgebra.TransposeAbsVec}

"Mark a result as the transpose of a vector, if all that it was made from are those or numbers."
function _like_row(result::Tensor, @nospecialize(operands...))
    result.is_row = ndims(result) == 2 && all(each -> _is_number(each) || _is_row(each), operands)
    return result
end

_each(@nospecialize(f), @nospecialize(operands...)) = _like_row(
    _materialize(Broadcasted{_Style}(f, operands)),
    operands...,
)

function _sum_or_difference(@nospecialize(f), @nospecialize(a), @nospecialize(b))
    if _is_number(a) == _is_number(b)
        _sizes(a) == _sizes(b) || promote_shape(size(a), size(b))
    else
        _refuse_form("`t $f number`", "`t .$f number`")
    end
    return _each(f, a, b)
end

function _factor(@nospecialize(operand), @nospecialize(type::Type), like::Tensor)::Tensor
    return _cast(operand isa Tensor ? operand : _beside(Tensor(operand)::Tensor, like), type)
end

_columns_scaled(@nospecialize(a), factors) = _like_row(a .* transpose(factors), a)

function _matrix_product(@nospecialize(a), @nospecialize(b))
    a, b = _united(a), _united(b)
    max(ndims(a), ndims(b)) > 2 &&
        _refuse_form("`a * b` with more than two dimensions", "`aten_matmul(a, b)`")
    ndims(a) == 1 && _is_row(b) && return _each(*, a, b)
    if size(a, 2) == size(b, 1) && ndims(a) == 2
        rows, columns = _diagonal_of(a), _diagonal_of(b)
        rows === nothing || return Base.invokelatest(broadcast, *, rows, b)
        columns === nothing || return Base.invokelatest(_columns_scaled, a, columns)
    end
    like = _first_tensor((a, b))
    sample = one(eltype(a)) * one(eltype(b))
    type = typeof(sample + sample)
    is_usual = type <: _Computable && !(sample isa Bool && isempty(a))
    is_usual || return _in_julia(*, a, b)
    left, right = _factor(a, type, like), _factor(b, type, like)
    # A vector is a column.
    ndims(a) == 1 && ndims(b) == 2 && (left = aten_unsqueeze(left, 1))
    size(left, ndims(left)) == size(right, 1) ||
        throw(DimensionMismatch("the sizes $(size(a)) and $(size(b)) have no product"))
    result = aten_matmul(left, right)
    return _is_row(a) && ndims(b) == 1 ? aten_view(result, Int[]) : _like_row(result, a)
end

for (left, right) in _MIXED
    @eval begin
        Base.:+(a::$left, b::$right) = _sum_or_difference(+, a, b)
        Base.:-(a::$left, b::$right) = _sum_or_difference(-, a, b)
        Base.:*(a::$left, b::$right) = _is_number(a) || _is_number(b) ?
            _each(*, a, b) :
            _matrix_product(a, b)
        Base.:/(a::$left, b::$right) = _is_number(b) ? _each(/, a, b) : copy(_solved(b', a')')
        Base.:\(a::$left, b::$right) = _is_number(a) ? _each(\, a, b) : _solved(a, b)
    end
end

Base.:-(tensor::Tensor) = _each(-, tensor)
Base.:+(tensor::Tensor) = _each(+, tensor)

function Base.transpose(tensor::Tensor)
    _is_row(tensor) && return aten_select_int(tensor, 0, 0)
    ndims(tensor) > 2 && _refuse_form("`transpose` with more than two dimensions", "`permutedims`")
    ndims(tensor) == 1 || return aten_t(tensor)
    row = aten_unsqueeze(tensor, 0)
    row.is_row = true
    return row
end

function Base.adjoint(tensor::Tensor)
    transposed = transpose(tensor)
    return _like_row(aten_conj(transposed), transposed)
end

for f in Symbol.(split(
        "abs abs2 angle sign sqrt cbrt log log2 log10 log1p exp2 exp10 expm1 floor ceil trunc " *
            "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sinpi cospi sinc " *
            "cis deg2rad rad2deg",
    ))
    @eval Base.$f(tensor::Tensor) = _each($f, _require_number(tensor, $f))
end
function Base.round(tensor::Tensor; keywords...)
    isempty(keywords) && return _each(round, _require_number(tensor, round))
    return round(_require_number(tensor, round)[]; keywords...)
end
for f in (:atan, :hypot, :mod, :rem, :copysign, :complex, :log), (left, right) in _NUMBERS
    @eval Base.$f(a::$left, b::$right) = _each($f, _require_number(a, $f), _require_number(b, $f))
end
Base.clamp(tensor::Tensor, low, high) = _each(clamp, _require_number(tensor, clamp), low, high)
for f in (:isnan, :isinf, :isfinite, :isinteger, :signbit)
    @eval Base.$f(tensor::Tensor) = $f(_require_number(tensor, $f)[])
end
for f in (:round, :floor, :ceil, :trunc)
    @eval Base.$f(::Type{T}, tensor::Tensor) where {T <: Number} = $f(
        T,
        _require_number(tensor, $f)[],
    )
end

for f in (:max, :min), (left, right) in _NUMBERS
    @eval function Base.$f(a::$left, b::$right)
        _is_number(a) && _is_number(b) && return _each($f, a, b)
        return isless(b, a) == $(f === :min) ? b : a
    end
end

Base.:^(base::Number, exponent::Tensor) = _each(^, base, _require_number(exponent, ^))
Base.:^(base::Tensor, exponent::Tensor) = _each(
    ^,
    _require_number(base, ^),
    _require_number(exponent, ^),
)
function Base.:^(base::Tensor, exponent::Number)
    return ndims(base) == 0 ? _each(^, base, exponent) : _matrix_power(base, exponent)
end
