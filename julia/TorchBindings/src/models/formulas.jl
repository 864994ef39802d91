# The formulas in which an exported program gives its inputs' sizes, and the conditions on them.
# They are Python, and become Julia by changing a few words. They are parsed, and never evaluated as code.

const _LONGEST_FORMULA = 10_000

"An operand is a number, the Symbol of a size, or another formula."
struct _Formula
    operation::Any
    operands::Vector{Any}
end

"An input, or its size, stride or offset."
struct _Measure
    input::Int
    what::Symbol
    axis::Int
end

_floored(x) = floor(Int, x)
_ceiled(x) = ceil(Int, x)
_truncated(x) = trunc(Int, x)
_to_nearest(x) = round(Int, x)

const _OPERATIONS = IdDict{Any, Any}()
for (operation, names) in (
        (+) => "+ Add",
        (-) => "-",
        (*) => "* Mul",
        (/) => "/ Rational IntTrueDiv FloatTrueDiv",
        (^) => "^ Pow PowByNatural",
        fld => "÷ FloorDiv CleanDiv",
        cld => "CeilDiv",
        mod => "% Mod PythonMod",
        (==) => "==",
        (!=) => "!=",
        (<) => "<",
        (<=) => "<=",
        (>) => ">",
        (>=) => ">=",
        (!) => "! not",
        (&) => "& &&",
        (|) => "| ||",
        max => "max Max",
        min => "min Min",
        abs => "abs Abs",
        sqrt => "sqrt",
        float => "float ToFloat",
        identity => "Integer",
        _floored => "floor FloorToInt",
        _ceiled => "ceil ceiling CeilToInt",
        _truncated => "trunc int TruncToInt",
        _to_nearest => "round RoundToInt",
    ), name in split(names)
    _OPERATIONS[Symbol(name)] = operation
end

const _PYTHONS_WORDS = (
    r"Symbol\('(\w+)'[^)]*\)" => s"\1",
    r"\b(?:math|torch)\._?(?:sym_)?" => s"",
    r"//" => s"÷",
    r"\*\*" => s"^",
    r" and " => s" && ",
    r" or " => s" || ",
    r"\bnot \(" => s"not(",
    r"\bTrue\b" => s"true",
    r"\bFalse\b" => s"false",
)

"`named` has what a name stands for. Any other name is that of a size, unless there is a `named`."
function _formula(text::String, named::Union{_Object, Nothing} = nothing)
    code = text
    for words in _PYTHONS_WORDS
        code = replace(code, words)
    end
    depth = deepest = 0
    for sign in code
        deepest = max(deepest, depth += (sign in "([{") - (sign in ")]}"))
    end
    is_plain = sizeof(code) <= _LONGEST_FORMULA &&
        deepest <= 64 &&
        occursin(r"^[\w\s(),.+\-*/÷%^<>=!&|]*$", code)
    formula = is_plain ? _formula_of(Meta.parse(code; raise = false), named) : nothing
    formula === nothing &&
        throw(_BadFile("has the formula $(first(text, 200)), which only Python can work out."))
    return formula
end

function _formula_of(code, named)
    code isa Union{Int, Float64, Bool} && return code
    code isa Symbol && return named === nothing ? code : get(named, String(code), nothing)
    code isa Expr && !isempty(code.args) || return nothing
    is_call = code.head === :call
    operation = get(_OPERATIONS, is_call ? code.args[1] : code.head, nothing)
    operands = Any[]
    for i in (1 + is_call):length(code.args)
        push!(operands, _formula_of(code.args[i], named))
        operands[end] === nothing && return nothing
    end
    return operation === nothing || isempty(operands) ? nothing : _Formula(operation, operands)
end

"`missing` if it has a size that is not known."
function _worked_out(formula, sizes::Dict{Symbol, Int}, inputs::Vector{Any})
    formula isa Symbol && return get(sizes, formula, missing)
    formula isa _Measure && return _measured(formula, inputs[formula.input])
    formula isa _Formula || return formula
    operation = formula.operation
    result = _worked_out(formula.operands[1], sizes, inputs)
    length(formula.operands) == 1 && return result === missing ? missing : operation(result)
    for i in 2:length(formula.operands)
        # As in Python, what follows may divide by a size that has just been tested.
        (operation === (&) && result === false || operation === (|) && result === true) && break
        next = _worked_out(formula.operands[i], sizes, inputs)
        (result === missing || next === missing) && return missing
        result = operation(result, next)
    end
    return result
end

function _measured(measure::_Measure, input)
    input isa Tensor || return input
    measure.what === :size && return _sizes(input)[measure.axis]
    return measure.what === :stride ? strides(input)[measure.axis] : _facts(input).offset
end

function _symbols_in!(symbols::Vector{Symbol}, formula)
    formula isa Symbol && !(formula in symbols) && push!(symbols, formula)
    for operand in (formula isa _Formula ? formula.operands : Any[])
        _symbols_in!(symbols, operand)
    end
    return symbols
end

function _formula_text(formula)
    formula isa _Formula || return string(formula)
    parts = String[_formula_text(operand) for operand in formula.operands]
    formula.operation === identity && return parts[1]
    name = lstrip(string(formula.operation), '_')
    return isletter(name[1]) ? "$name($(join(parts, ", ")))" : "($(join(parts, " $name ")))"
end
