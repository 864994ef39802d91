# What each format calls an element type. An empty name or a zero means that it has none.

struct _TypeNames
    libtorch::String
    python::String
    storage::String
    safetensors::String
    exported::Int
end

const _TYPE_NAMES = IdDict{Any, Any}()

for names in (
        _TypeNames("Byte", "uint8", "Byte", "U8", 1),
        _TypeNames("Char", "int8", "Char", "I8", 2),
        _TypeNames("Short", "int16", "Short", "I16", 3),
        _TypeNames("Int", "int32", "Int", "I32", 4),
        _TypeNames("Long", "int64", "Long", "I64", 5),
        _TypeNames("Half", "float16", "Half", "F16", 6),
        _TypeNames("Float", "float32", "Float", "F32", 7),
        _TypeNames("Double", "float64", "Double", "F64", 8),
        _TypeNames("ComplexHalf", "complex32", "", "", 9),
        _TypeNames("ComplexFloat", "complex64", "ComplexFloat", "C64", 10),
        _TypeNames("ComplexDouble", "complex128", "ComplexDouble", "", 11),
        _TypeNames("Bool", "bool", "Bool", "BOOL", 12),
        _TypeNames("BFloat16", "bfloat16", "BFloat16", "BF16", 13),
        _TypeNames("UInt16", "uint16", "", "U16", 28),
        _TypeNames("Float8_e4m3fn", "float8_e4m3fn", "", "F8_E4M3", 29),
        _TypeNames("Float8_e5m2", "float8_e5m2", "", "F8_E5M2", 30),
        _TypeNames("Float8_e4m3fnuz", "float8_e4m3fnuz", "", "F8_E4M3FNUZ", 31),
        _TypeNames("Float8_e5m2fnuz", "float8_e5m2fnuz", "", "F8_E5M2FNUZ", 32),
        _TypeNames("Float8_e8m0fnu", "float8_e8m0fnu", "", "F8_E8M0", 33),
        _TypeNames("UInt32", "uint32", "", "U32", 34),
        _TypeNames("UInt64", "uint64", "", "U64", 35),
        _TypeNames("Float4_e2m1fn_x2", "float4_e2m1fn_x2", "", "F4", 0),
    )
    for type in _ELEMENT_TYPES
        is_named = get(_JULIAS_TYPES, Symbol(names.libtorch), nothing) === type ||
            type in _OWN_TYPES && nameof(type) === Symbol(names.libtorch)
        is_named && (_TYPE_NAMES[type] = names)
    end
end

"The type that has this name in a format, or `nothing` if this libtorch has none."
function _type_named(format::Symbol, name)
    (name === "" || name === 0) && return nothing
    for (type, names) in _TYPE_NAMES
        getfield(names::_TypeNames, format) === name && return type::DataType
    end
    return nothing
end

function _known_type(format::Symbol, name)
    type = _type_named(format, name)
    type === nothing && throw(_BadFile("has the dtype $name, which this libtorch cannot hold."))
    return type::DataType
end

_name_of(type::DataType, format::Symbol) = haskey(_TYPE_NAMES, type) ?
    getfield(_TYPE_NAMES[type], format)::String :
    ""
