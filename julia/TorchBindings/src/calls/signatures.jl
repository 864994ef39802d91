# The generated table of signatures, and matching a call's arguments to one of them.
# torchart's wrapper/julia/signature.py describes a row.

function _generated_text(name)
    path = joinpath(_GENERATED, name)
    include_dependency(path)
    # git may have changed the line ends.
    return replace(read(path, String), "\r\n" => "\n")
end

_name_in(row::AbstractString) = SubString(row, 1, findfirst('\t', row) - 1)

const _ROWS = split(_generated_text("signatures.txt"), '\n'; keepempty = false)
const _ROW_NUMBERS = Dict{Symbol, Int}(Symbol(_name_in(row)) => i for (i, row) in enumerate(_ROWS))

"An argument, or a result or a count, which have no `name`. `detail` depends on the kind."
struct _Slot
    role::Char
    name::Symbol
    kind::String
    detail::String
    default::Union{String, Nothing}
end

function _Slot(text::String)
    role = text[1] in ">#*" ? text[1] : ' '
    declared = split(role == ' ' ? text : text[2:end], '='; limit = 2)
    fields = split(declared[1], ':')
    name = role in ">#" ? Symbol("") : Symbol(popfirst!(fields))
    default = length(declared) == 2 ? String(declared[2]) : nothing
    return _Slot(role, name, fields[1], length(fields) == 2 ? fields[2] : "", default)
end

_is_argument(slot::_Slot) = slot.role in " *"

struct _Signature
    name::Symbol
    traits::Vector{SubString{String}}
    slots::Vector{_Slot}
end

function _Signature(name::Symbol)
    fields = split(_ROWS[_ROW_NUMBERS[name]], '\t')
    traits = split(fields[2], ' ')
    role = "overloads" in traits ? ">" : ""
    return _Signature(name, traits, _Slot[_Slot(role * each) for each in fields[3:end]])
end

"Something that a call gives: its keyword if it has one, its type, and the code that reads it."
struct _Given
    keyword::Union{Symbol, Nothing}
    type::Any
    code::Any
end

"The arguments by name, or else why they do not fit. `strictly` takes only `*` ones as keywords."
function _match(signature::_Signature, given::Vector{_Given}, strictly::Bool)
    matched = Dict{Symbol, Any}()
    positional = Symbol[]
    for slot in signature.slots
        slot.role == ' ' && push!(positional, slot.name)
    end
    for (position, argument) in enumerate(given)
        name = argument.keyword
        if name === nothing
            position <= length(positional) || return "it takes $(length(positional)) arguments"
            name = positional[position]
        else
            index = findfirst(slot -> slot.name === name, signature.slots)
            is_keyword = index !== nothing && (!strictly || signature.slots[index].role == '*')
            (is_keyword && "keywords" in signature.traits) || return "it has no keyword $name"
            haskey(matched, name) && return "$name is given twice"
        end
        matched[name] = argument
    end
    for slot in signature.slots
        is_due = _is_argument(slot) && slot.default === nothing
        is_due && !haskey(matched, slot.name) && return "$(slot.name) is missing"
    end
    return matched
end

"The value of a default, which is a string, a constant, a number or a list of integers."
function _default_value(text::String)
    startswith(text, '"') && return unescape_string(text[2:(end - 1)])
    text == "nothing" && return nothing
    text in ("true", "false") && return text == "true"
    if startswith(text, '[')
        return Int[parse(Int, item) for item in split(text[2:(end - 1)], ','; keepempty = false)]
    end
    return occursin(r"^-?\d+$", text) ? parse(Int, text) : parse(Float64, text)
end
