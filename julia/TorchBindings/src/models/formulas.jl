# The formulas in which an exported program gives its inputs' sizes, and the conditions on them.
# They are Python, and the runtime works them out.

const _LONGEST_FORMULA = 10_000

struct _Formula
    text::String
    names::Vector{Symbol}
end

# SymPy spells out what a message had better show as people write it.
const _SPELLED_OUT = (
    r"Symbol\('(\w+)'[^)]*\)" => s"\1",
    r"\bInteger\((\d+)\)" => s"\1",
    r"\bInteger(\(-\d+\))" => s"\1",
    r"\bMul\((\w+), (\w+)\)" => s"\1 * \2",
    r"^Add\(([^,]+), ([^,]+)\)$" => s"\1 + \2",
)
const _NAME = r"(?<![\w.])(?!(?:and|or|not|True|False)\b)[A-Za-z_][\w.\[\]]*+(?!\()"

_unreadable(formula::String) = throw(_BadFile(
    "has the formula $(first(formula, 200)), which only Python can work out.",
))

function _Formula(text::String)
    sizeof(text) <= _LONGEST_FORMULA || _unreadable(text)
    code = text
    for rule in _SPELLED_OUT
        code = replace(code, rule)
    end
    formula = _Formula(code, unique!(Symbol[Symbol(name.match) for name in eachmatch(_NAME, code)]))
    try
        _formula_value(formula, _Object())
    catch failure
        failure isa TorchError ? _unreadable(text) : rethrow()
    end
    return formula
end

Base.print(io::IO, formula::_Formula) = print(io, formula.text)

_formula_value(formula::_Formula, known::_Object) = _julia_value(torchart_formula_value(
    formula.text,
    _ivalue(known),
))

"A size is a number, a name or a formula. This gives `nothing` if it needs a name that is not known."
function _worked_out(size, known::Dict{Symbol, Int})
    size isa _Formula || return size isa Symbol ? get(known, size, nothing) : size
    named = _Object()
    for (name, value) in known
        named[String(name)] = value
    end
    return _formula_value(size, named)
end

_names_in(size) = size isa _Formula ? size.names : size isa Symbol ? Symbol[size] : Symbol[]
