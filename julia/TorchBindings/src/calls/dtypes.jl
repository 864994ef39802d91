# A Julia type for each of libtorch's dtypes. Those that Julia lacks are made here.

"A floating-point type that libtorch has and Julia lacks. It computes through `Float32`."
abstract type NarrowFloat <: AbstractFloat end

"A quantized or packed element, of which only libtorch knows the value."
abstract type PackedBits end

const _JULIAS_TYPES = (
    Byte = UInt8,
    Char = Int8,
    Short = Int16,
    Int = Int32,
    Long = Int64,
    Half = Float16,
    Float = Float32,
    Double = Float64,
    ComplexHalf = ComplexF16,
    ComplexFloat = ComplexF32,
    ComplexDouble = ComplexF64,
    Bool = Bool,
    UInt16 = UInt16,
    UInt32 = UInt32,
    UInt64 = UInt64,
)

"The type of each dtype, at its number plus one."
const _ELEMENT_TYPES = DataType[]
const _OWN_TYPES = DataType[]
const _DTYPES = IdDict{Any, Any}()

for line in split(_generated_text("dtypes.txt"), '\n'; keepempty = false)
    name = Symbol(split(line)[2])
    is_own = !isdefined(_JULIAS_TYPES, name)
    if is_own
        parent = occursin(r" (BFloat16|Float8_)", line) ? NarrowFloat : PackedBits
        bits = endswith(line, "32") ? 32 : endswith(line, "16") ? 16 : 8
        eval(Expr(:primitive, :($name <: $parent), bits))
        push!(_OWN_TYPES, eval(name))
    end
    push!(_ELEMENT_TYPES, is_own ? _OWN_TYPES[end] : getfield(_JULIAS_TYPES, name))
    _DTYPES[_ELEMENT_TYPES[end]] = length(_ELEMENT_TYPES) - 1
end

"The types for which libtorch has arithmetic."
const _Computable = Union{
    Bool,
    UInt8,
    Int8,
    Int16,
    Int32,
    Int64,
    Base.IEEEFloat,
    BFloat16,
    ComplexF32,
    ComplexF64,
}

_dtype(number::Integer) = Int(number)
function _dtype(@nospecialize(type::Type))
    haskey(_DTYPES, type) || throw(ArgumentError("libtorch has no dtype for $type"))
    return _DTYPES[type]::Int
end

_element_type(dtype::Integer) = _ELEMENT_TYPES[dtype + 1]
