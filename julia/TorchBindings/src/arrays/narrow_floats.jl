# Single numbers of bfloat16 and of the 8-bit floating-point types.

Base.Float32(x::BFloat16) = reinterpret(Float32, UInt32(reinterpret(UInt16, x)) << 16)
Base.Float32(x::NarrowFloat) = _cast(Tensor(fill(x)), Float32)[]::Float32

function _rounded(::Type{BFloat16}, x::Float32)
    bits = reinterpret(UInt32, isnan(x) ? NaN32 : x)
    # To the nearest, and to the even one in a tie.
    return reinterpret(BFloat16, (bits + 0x7fff + (bits >> 16) & 0x01) >> 16 % UInt16)
end
_rounded(::Type{T}, x::Float32) where {T <: NarrowFloat} = _cast(Tensor(fill(x)), T)[]::T

const _BitInteger = Union{Bool, Base.BitInteger}

for T in _OWN_TYPES
    T <: NarrowFloat || continue
    @eval (::Type{$T})(
        x::Union{Base.IEEEFloat, Integer, AbstractIrrational, NarrowFloat},
    ) = _rounded($T, Float32(x))
    @eval (::Type{$T})(x::$T) = x
end
for T in (Float16, Float64, BigFloat, Base.uniontypes(_BitInteger)...)
    @eval (::Type{$T})(x::NarrowFloat) = $T(Float32(x))
end

Base.promote_rule(::Type{T}, ::Type{<:Base.BitInteger}) where {T <: NarrowFloat} = T
Base.promote_rule(::Type{<:NarrowFloat}, ::Type{<:Union{Float16, Float32, NarrowFloat}}) = Float32
Base.promote_rule(::Type{<:NarrowFloat}, ::Type{Float64}) = Float64

# For any of these that a type lacks, Julia 1.6 overflows its stack.
const _ROOTS_AND_POWERS = (:sqrt, :cbrt, :exp, :exp2, :exp10, :expm1, :log, :log2, :log10, :log1p)
const _ANGLES = (:sin, :cos, :tan, :asin, :acos, :atan, :sinh, :cosh, :tanh, :asinh, :acosh, :atanh)
for f in (:-, :abs, _ROOTS_AND_POWERS..., _ANGLES...)
    @eval Base.$f(x::T) where {T <: NarrowFloat} = T($f(Float32(x)))
end
for f in (:+, :-, :*, :/, :^)
    @eval Base.$f(x::T, y::T) where {T <: NarrowFloat} = T($f(Float32(x), Float32(y)))
end
for f in (:(==), :<, :<=)
    @eval Base.$f(x::NarrowFloat, y::Union{NarrowFloat, _BitInteger}) = $f(Float32(x), y)
    @eval Base.$f(x::_BitInteger, y::NarrowFloat) = $f(x, Float32(y))
end
for f in (:isnan, :isfinite, :signbit, :decompose)
    @eval Base.$f(x::NarrowFloat) = Base.$f(Float32(x))
end

Base.eps(::Type{BFloat16}) = BFloat16(2.0^-7)
Base.show(io::IO, x::NarrowFloat) = print(io, Float32(x))
