# Reading a pickle's instructions into a tree. Nothing that it names is looked up or called.

const _MOST_PICKLED_VALUES = 10_000_000
const _LONGEST_INTEGER = 4096

"A Python class or function, or else what Python would get by calling it and filling the result."
mutable struct _Pickled
    name::String
    arguments::Union{Vector{Any}, Nothing}
    items::Vector{Any}
    entries::Vector{Any} # Keys and values in turn.
    state::Any
end

_Pickled(name::String, arguments, items = Any[]) = _Pickled(name, arguments, items, Any[], nothing)

"The name that stands for a reference to what lies outside the pickle. No class can have it."
const _PERSISTENT = "persistent id"

struct _PickleReader{Source <: IO}
    source::Source
    size::Int
    stack::Vector{Any}
    marks::Vector{Int}
    memo::Dict{Int, Any}
    persistent::Vector{Vector{Any}}
end

_PickleReader(source::IO, size::Int) = _PickleReader(
    source,
    size,
    Any[],
    Int[],
    Dict{Int, Any}(),
    Vector{Any}[],
)

function _take_bytes(reader::_PickleReader, count::Int)
    0 <= count <= reader.size - position(reader.source) || _damaged("it ends too early")
    return read(reader.source, count)
end

function _take_unsigned(reader::_PickleReader, width::Int)
    number = 0
    for place in 0:(width - 1)
        number |= Int(read(reader.source, UInt8)) << (8 * place)
    end
    return number
end

_take_counted(reader::_PickleReader, width::Int) = _take_bytes(
    reader,
    _take_unsigned(reader, width),
)

function _signed_in(bytes::Vector{UInt8})
    length(bytes) <= _LONGEST_INTEGER ||
        throw(_BadFile("has an integer of more than $_LONGEST_INTEGER bytes, the limit."))
    number = big(isempty(bytes) || bytes[end] < 0x80 ? 0 : -1)
    for byte in reverse(bytes)
        number = number * 256 + Int(byte)
    end
    return typemin(Int) <= number <= typemax(Int) ? Int(number) : number
end

_since_mark!(reader::_PickleReader) = _take_last!(reader, length(reader.stack) - pop!(reader.marks))

function _take_last!(reader::_PickleReader, count::Int)
    kept = length(reader.stack) - count
    count >= 0 && kept >= 0 || _damaged("its pickle takes a value that it has not given")
    taken = reader.stack[(kept + 1):end]
    resize!(reader.stack, kept)
    return taken
end

# Protocol 2 has Python 2's name for the module.
_global(within::String, name::String) = _Pickled(
    (within == "__builtin__" ? "builtins" : within) * "." * name,
    nothing,
)
_called(callable, arguments) = _Pickled(
    (callable::_Pickled).name,
    copy((arguments::_Pickled).items),
)

"The value that an instruction pushes, or `missing` if it is of another kind."
function _pushed_by(code::Char, reader::_PickleReader)
    source = reader.source
    code == 'N' && return nothing
    code in ('\u88', '\u89') && return code == '\u88'
    code in ('K', 'M') && return _take_unsigned(reader, code == 'K' ? 1 : 2)
    code == 'J' && return Int(_take_unsigned(reader, 4) % Int32)
    code in ('\u8a', '\u8b') && return _signed_in(_take_counted(reader, code == '\u8a' ? 1 : 4))
    code == 'G' && return reinterpret(Float64, bswap(_take_unsigned(reader, 8)))
    width = code in ('U', '\u8c', 'C') ? 1 : code in ('X', 'T', 'B') ? 4 : 8
    code in ('U', '\u8c', 'X', 'T', '\u8d') && return String(_take_counted(reader, width))
    code in ('C', 'B', '\u8e', '\u96') && return _take_counted(reader, width)
    code in ('h', 'j') && return reader.memo[_take_unsigned(reader, code == 'h' ? 1 : 4)]
    code == '2' && return reader.stack[end]
    code == 'c' && return _global(readline(source), readline(source))
    code == ']' && return _Pickled("builtins.list", Any[])
    code == '}' && return _Pickled("builtins.dict", Any[])
    code == '\u8f' && return _Pickled("builtins.set", Any[])
    code == '\u91' && return _Pickled("builtins.set", Any[], _since_mark!(reader))
    code == 't' && return _Pickled("builtins.tuple", Any[], _since_mark!(reader))
    if code in (')', '\u85', '\u86', '\u87')
        return _Pickled(
            "builtins.tuple",
            Any[],
            _take_last!(reader, code == ')' ? 0 : code - '\u84'),
        )
    elseif code == 'Q'
        push!(reader.persistent, _take_last!(reader, 1))
        return _Pickled(_PERSISTENT, reader.persistent[end])
    end
    code in ('R', '\u81', '\u92', '\u93') || return missing
    taken = _take_last!(reader, code == '\u92' ? 3 : 2)
    return code == '\u93' ?
        _global(taken[1]::String, taken[2]::String) :
        _called(taken[1], taken[2])
end

function _change_stack!(code::Char, reader::_PickleReader)
    stack = reader.stack
    if code == '('
        push!(reader.marks, length(stack))
    elseif code in ('q', 'r', '\u94')
        place = code == '\u94' ? length(reader.memo) : _take_unsigned(reader, code == 'q' ? 1 : 4)
        reader.memo[place] = stack[end]
    elseif code in ('a', 'e', '\u90', 's', 'u', 'b')
        taken = code in ('e', '\u90', 'u') ?
            _since_mark!(reader) :
            _take_last!(reader, code == 's' ? 2 : 1)
        target = stack[end]::_Pickled
        code == 'b' ?
            (target.state = taken[1]) :
            append!(code in ('s', 'u') ? target.entries : target.items, taken)
    elseif code in ('0', '1')
        code == '0' ? _take_last!(reader, 1) : _since_mark!(reader)
    elseif code in ('\u80', '\u95')
        _take_bytes(reader, code == '\u80' ? 1 : 8)
    else
        _damaged("its pickle has the instruction $(Int(code)), which protocols 2 to 5 do not use")
    end
    return nothing
end

"By an instruction's code, how many bytes follow it. A negative number is the width of their count."
const _FOLLOWING = zeros(Int, 256)
for (codes, count) in (
        "Khq\x80" => 1,
        "M" => 2,
        "Jjr" => 4,
        "G\x95" => 8,
        "UC\x8a\x8c" => -1,
        "XTB\x8b" => -4,
        "\x8d\x8e\x96" => -8,
    )
    _FOLLOWING[codeunits(codes) .+ 1] .= count
end
const _PUSHES_NOTHING = Bool[code in codeunits("(qraesub01\x80\x90\x94\x95") for code in 0:255]

# It only counts, which is a hundred times as fast as reading.
for Source in (IOBuffer, IOStream)
    @eval function _require_few_values(source::$Source)
        count = 0
        while (code = read(source, UInt8)) != UInt8('.')
            following = _FOLLOWING[code + 1]
            if following < 0
                width, following = -following, 0
                for place in 0:(width - 1)
                    following |= Int(read(source, UInt8)) << (8 * place)
                end
                following >= 0 || _damaged("it ends too early")
            end
            code == UInt8('c') ?
                (readline(source); readline(source)) :
                following == 8 ? read(source, UInt64) : following > 0 && skip(source, following)
            (count += !_PUSHES_NOTHING[code + 1]) > _MOST_PICKLED_VALUES &&
                throw(_BadFile("has more than $_MOST_PICKLED_VALUES values, the limit."))
        end
    end
end

function _next_pickle(reader::_PickleReader)
    empty!(reader.memo)
    start = position(reader.source)
    reader.size - start > _MOST_PICKLED_VALUES &&
        Base.invokelatest(_require_few_values, reader.source)
    seek(reader.source, start)
    while (code = Char(read(reader.source, UInt8))) != '.'
        value = _pushed_by(code, reader)
        value === missing ? _change_stack!(code, reader) : push!(reader.stack, value)
    end
    return pop!(reader.stack)
end
