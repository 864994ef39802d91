# JSON, which Julia's standard library lacks.

const _LARGEST_JSON = 256 * _MEGABYTE
const _Object = Dict{String, Any}

mutable struct _JsonReader
    text::String
    position::Int
end

function _json(text::String)
    sizeof(text) <= _LARGEST_JSON || throw(_BadFile("has more than 256 MiB of JSON, the limit."))
    reader = _JsonReader(text, startswith(text, '\ufeff') ? 4 : 1)
    value = _json_value(reader, 0)
    _next_sign(reader) == '\0' && reader.position > sizeof(text) || _bad_json(reader)
    return value
end

@noinline _bad_json(reader::_JsonReader) = _damaged(
    "its JSON cannot be read at byte $(reader.position)",
)

@inline function _byte_at(reader::_JsonReader)
    return reader.position > sizeof(reader.text) ?
        '\0' :
        Char(codeunit(reader.text, reader.position))
end

function _next_sign(reader::_JsonReader)
    while _byte_at(reader) in (' ', '\n', '\r', '\t')
        reader.position += 1
    end
    return _byte_at(reader)
end

_skips(reader::_JsonReader, sign::Char) = _next_sign(reader) == sign && (reader.position += 1; true)

function _json_value(reader::_JsonReader, depth::Int)
    depth > _DEEPEST_NESTING && _too_deep()
    _skips(reader, '"') && return _json_string(reader)
    if _skips(reader, '[')
        items = Any[]
        while !_skips(reader, ']')
            isempty(items) || _skips(reader, ',') || _bad_json(reader)
            push!(items, _json_value(reader, depth + 1))
        end
        return items
    end
    _skips(reader, '{') || return _json_word(reader)
    object = _Object()
    while !_skips(reader, '}')
        (isempty(object) || _skips(reader, ',')) && _skips(reader, '"') || _bad_json(reader)
        key = _json_string(reader)
        _skips(reader, ':') || _bad_json(reader)
        haskey(object, key) && _damaged("its JSON has $key twice")
        object[key] = _json_value(reader, depth + 1)
    end
    return object
end

function _text_since(reader::_JsonReader, start::Int)
    text = reader.text
    return GC.@preserve text unsafe_string(pointer(text, start), reader.position - start)
end

function _json_word(reader::_JsonReader)
    start = reader.position
    while !(_byte_at(reader) in (',', ']', '}', ' ', '\n', '\r', '\t', '\0'))
        reader.position += 1
    end
    word = _text_since(reader, start)
    word == "null" && return nothing
    (word == "true" || word == "false") && return word == "true"
    whole = isascii(word) ? tryparse(Int, word) : nothing
    whole === nothing || return whole
    # This also reads NaN and Infinity, which Python writes.
    number = tryparse(Float64, word)
    return number === nothing ? _bad_json(reader) : number
end

function _json_string(reader::_JsonReader)
    start, has_escapes = reader.position, false
    while (sign = _byte_at(reader)) != '"'
        sign < ' ' && _bad_json(reader)
        has_escapes |= sign == '\\'
        reader.position += sign == '\\' ? 2 : 1
    end
    text = _text_since(reader, start)
    reader.position += 1
    return has_escapes ? _unescaped(text) : text
end

function _unescaped(text::String)
    plain, at = IOBuffer(), 1
    while at <= sizeof(text)
        byte = codeunit(text, at)
        if byte != UInt8('\\')
            at += write(plain, byte)
        elseif codeunit(text, at + 1) != UInt8('u')
            escape = findfirst(Char(codeunit(text, at + 1)), "\"\\/bfnrt")
            at += 1 + write(plain, "\"\\/\b\f\n\r\t"[escape::Int])
        else
            code, at = _hexadecimal(text, at + 2), at + 6
            if 0xd800 <= code < 0xdc00 && at < sizeof(text) && codeunit(text, at) == UInt8('\\')
                code, at = 0x00010000 + (code - 0xd800) << 10 + _hexadecimal(text, at + 2) & 0x03ff,
                    at + 6
            end
            write(plain, Char(code))
        end
    end
    return String(take!(plain))
end

_hexadecimal(text::String, at::Int) = Int(parse(
    UInt16,
    String(codeunits(text)[at:(at + 3)]);
    base = 16,
))

function _json_quoted(text::String)
    escaped = sign -> "\\u" * string(UInt16(sign[1]); base = 16, pad = 4)
    return '"' * replace(text, r"[\x00-\x1f\"\\]" => escaped) * '"'
end
