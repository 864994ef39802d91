# A Julia function for each row of the table. One method serves them all, and is compiled for each.

struct _Function{name} <: Function end

Base.nameof(::_Function{name}) where {name} = name
Base.show(io::IO, f::_Function) = print(io, nameof(f))
Base.show(io::IO, ::MIME"text/plain", f::_Function) = print(io, nameof(f), " (libtorch function)")

function _c_type(kind::String)
    kind in ("tensor", "tensor_or_undefined", "storage", "index") && return Tensor
    kind in ("string", "dimname", "device_name") && return String
    for (name, type, _) in _HANDLES
        kind == name && return getfield(@__MODULE__, type)::DataType
    end
    kind == "pointer" && return _Pointer
    return kind == "int" ? Int64 : kind == "double" ? Float64 : kind == "char" ? UInt8 : Cint
end

_item_kind(kind::String) = replace(kind, r"^optional_|_list.*" => "")

function _converted_argument(slot::_Slot, @nospecialize(code))
    slot.kind == "buffer" && return :(_buffer($code))
    type = _c_type(_item_kind(slot.kind))
    occursin("_list", slot.kind) && return :(_list($type, $code, $(parse(Int, slot.detail))))
    type <: Handle && return :(_handle($type, $code))
    type === String && return :(_text($code))
    startswith(slot.kind, "optional_") && return :(_optional($type, $code))
    return :(convert($type, $(slot.kind == "dtype" ? :(_dtype($code)) : code)))
end

"The code of a call, in the order in which it runs."
struct _Body
    conversions::Vector{Any}
    places::Vector{Any}
    kept::Vector{Symbol}
    c_arguments::Vector{Any}
    results::Vector{Any}
    afterwards::Vector{Any}
end

function _variable!(body::_Body, statements::Vector{Any}, @nospecialize(code))
    name = Symbol(:value, length(body.kept))
    push!(statements, :($name = $code))
    push!(body.kept, name)
    return name
end

function _place!(body::_Body, @nospecialize(code), raw::Symbol = :_raw)
    name = _variable!(body, body.places, code)
    push!(body.c_arguments, :($raw($name)))
    return name
end

function _add_result!(body::_Body, slot::_Slot)
    kind = slot.kind
    type = _c_type(kind == "scalar_handle" ? "scalar" : kind)
    if kind == "tensors" && slot.detail != "1"
        count = parse(Int, slot.detail)
        handles = _place!(body, :(fill(C_NULL, $(max(count, 1)))))
        append!(body.results, Any[:(Tensor($handles[$i])) for i in 1:count])
    elseif kind == "handles"
        handles = _place!(body, :(fill(C_NULL, count)))
        push!(body.results, :(_taken($(_c_type(slot.detail)), $handles)))
    elseif kind == "tensors" || type <: Handle
        # C writes into the handle itself, which thus has its finalizer whatever happens next.
        handle = _place!(
            body,
            :($(kind == "tensors" ? Tensor : type)(C_NULL)),
            :pointer_from_objref,
        )
        push!(body.results, kind == "scalar" ? :(_number($handle)) : handle)
    elseif endswith(kind, "_list")
        items, count = _place!(body, :(Ref{_Pointer}())), _place!(body, :(Ref{Int64}()))
        push!(body.results, :(_take_list($(_c_type(_item_kind(kind))), $items[], $count[])))
    elseif endswith(kind, "string")
        text = _place!(body, :(Ref{Ptr{UInt8}}()))
        read = kind == "string" ? :(_take_string(_Pointer($text[]))) : :(unsafe_string($text[]))
        push!(body.results, read)
    else
        value = _place!(body, :(Ref{$type}()))
        push!(body.results, kind == "bool" ? :($value[] != 0) : :($value[]))
    end
end

"The variable that has what C gets for a tensor or a list of them. lending.jl has the traits."
function _add_tensor!(body::_Body, given::Symbol, traits, is_first::Bool)
    "keeps" in traits && return _variable!(body, body.conversions, :(_kept($given)))
    if is_first && "of_shape" in traits
        push!(body.afterwards, :(_after(_share_scatter, $given, result)))
        return given
    elseif is_first && "of_elements" in traits
        push!(body.afterwards, :(_after(_share_frame, $given, result)))
        return _variable!(body, body.conversions, :(_elements_of($given)))
    end
    lent = _variable!(body, body.conversions, :(_lent($given, $(!("repeatable" in traits)))))
    push!(body.afterwards, :(_settle($lent, result)))
    return lent
end

function _code_for(slot::_Slot, matched::Dict{Symbol, Any})
    haskey(matched, slot.name) && return (matched[slot.name]::_Given).code
    return slot.default === nothing ? nothing : _default_value(slot.default)
end

function _call_code(signature::_Signature, matched::Dict{Symbol, Any})
    body, lists = _Body([], [], [], [], [], []), Symbol[]
    for slot in signature.slots
        if slot.kind == "twin"
            twin = haskey(_ROW_NUMBERS, Symbol(:_, slot.detail)) ? "_$(slot.detail)" : slot.detail
            return _call_code(_Signature(Symbol(twin)), matched)
        elseif slot.role == '>'
            _add_result!(body, slot)
        elseif slot.role == '#'
            code = Expr(:call, slot.kind == "pairs" ? :_pairs : :_count, lists...)
            empty!(lists)
            push!(body.c_arguments, _variable!(body, body.conversions, :(count = $code)))
        else
            code = _converted_argument(slot, _code_for(slot, matched))
            name = _variable!(body, body.conversions, code)
            if _c_type(_item_kind(slot.kind)) === Tensor
                name = _add_tensor!(body, name, signature.traits, isempty(body.afterwards))
            end
            push!(body.c_arguments, :(_raw($name)))
            occursin("_list", slot.kind) && push!(lists, name)
            slot.name === :count && push!(body.conversions, :(count = $name))
            slot.name === :pair_count && push!(body.conversions, :(count = 2 * $name))
        end
    end
    is_repeatable, results = "repeatable" in signature.traits, body.results
    result = isempty(results) ?
        nothing :
        length(results) == 1 ? results[1] : Expr(:tuple, results...)
    return quote
        address = _entry_point($(_ROW_NUMBERS[signature.name]))
        _relieve_memory()
        $("greedy" in signature.traits) && _make_room($(_ROW_NUMBERS[signature.name]))
        $(body.conversions...)
        $(body.places...)
        GC.@preserve $(body.kept...) _perform(address, $is_repeatable, ($(body.c_arguments...),))
        result = $result
        $(body.afterwards...)
        result
    end
end

function _code_of(name::Symbol, @nospecialize(positional), @nospecialize(keywords))
    given = _Given[]
    for i in 1:fieldcount(positional)
        push!(given, _Given(nothing, fieldtype(positional, i), :(positional[$i])))
    end
    for i in 1:fieldcount(keywords)
        push!(given, _Given(fieldname(keywords, i), fieldtype(keywords, i), :(keywords[$i])))
    end
    signature = _Signature(name)
    chosen = "overloads" in signature.traits ? _overload_for(signature, given) : signature
    chosen isa String && return :(throw(ArgumentError($chosen)))
    matched = _match(chosen, given, false)
    matched isa String || return _call_code(chosen, matched)
    return :(
        throw(ArgumentError(
            $("$name cannot be called so: $matched. `?$name` shows its arguments."),
        ))
    )
end

@generated function _call(::_Function{name}, positional::Tuple, keywords::NamedTuple) where {name}
    return _code_of(name, positional, keywords)
end

@inline (f::_Function)(positional::Vararg{Any, N}; keywords...) where {N} = _call(
    f,
    positional,
    values(keywords),
)

for (_, type, free) in (("tensor", :Tensor, :at_free), _HANDLES...)
    @eval (::_Function{$(QuoteNode(free))})(handle::$type) = _free(handle)
end

# In no function, which would be kept compiled with the package.
const _FUNCTION_NAMES = let
    names, texts = Symbol[], String[]
    for entry in split(_generated_text("docs.txt"), "\n# ")
        line_end = findfirst('\n', entry)::Int
        push!(names, Symbol(lstrip(entry[1:(line_end - 1)], ['#', ' '])))
        push!(texts, chomp(entry[(line_end + 1):end]))
    end
    # Julia lowers fifty definitions at a time much faster than one, or than all.
    for start in 1:50:length(names)
        block = Expr(:block)
        for name in names[start:min(start + 49, end)]
            push!(block.args, Expr(:const, Expr(:(=), name, _Function{name}.instance)))
        end
        eval(block)
    end
    for (name, text) in zip(names, texts)
        origin = Dict{Symbol, Any}(:module => @__MODULE__, :path => @__FILE__, :linenumber => 0)
        Docs.doc!(@__MODULE__, Docs.Binding(@__MODULE__, name), Docs.docstr(text, origin))
    end
    names
end
