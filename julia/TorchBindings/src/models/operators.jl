# Operators by name, whichever library has registered them.

"What `operator` gives: a function that calls the first of its overloads that takes the arguments."
struct Operator <: Function
    name::String
    overloads::Vector{String}
end

_operator_names() = String.(split(torchart_operator_names(), ' '))

"""
    operator(name)

Any operator that is registered with libtorch, such as "torchvision::nms", as a function. It has
the defaults of the operator's schema, and takes any argument as a keyword. A name such as
"aten::add.Tensor" chooses one overload. Indexes and dimensions count from 0, as in PyTorch.
"""
function operator(name::Union{AbstractString, Symbol})
    wanted = String(name)::String
    occursin("::", wanted) ||
        throw(ArgumentError(
            "an operator's name is like \"torchvision::nms\", and not $(repr(wanted))",
        ))
    overloads = filter(each -> each == wanted || startswith(each, "$wanted."), _operator_names())
    # This says why there is none.
    isempty(overloads) && torchart_operator_schema(wanted)
    return Operator(wanted, overloads)
end

function _operator_argument(value)
    value isa Type && return _dtype(value)
    return value isa Tuple ? Any[_operator_argument(item) for item in value] : value
end

(called::Operator)(inputs...; keywords...) = _call_operator(called, inputs, keywords)

function _call_operator(called::Operator, inputs::Tuple, keywords)
    given = Any[_operator_argument(input) for input in inputs]
    named = Dict{String, Any}(String(name) => _operator_argument(each) for (name, each) in keywords)
    results = _lending((given, named)) do lent
        by_name = _ivalue(named, lent)
        call = handles -> torchart_operator_call(called.overloads, handles, by_name)
        found = _unpacked(_passing(call, given, lent))
        _free(by_name)
        found
    end
    return isempty(results) ? nothing : length(results) == 1 ? results[1] : (results...,)
end

Base.show(io::IO, shown::Operator) = print(io, "operator(", repr(shown.name), ")")

function Base.show(io::IO, ::MIME"text/plain", shown::Operator)
    return join(io, map(torchart_operator_schema, shown.overloads), '\n')
end

const _TRIAL = """
opening(path) = Base.Libc.Libdl.dlopen(path; throw_error = false)
foreach(opening, split(read(stdin, String), '\\0'; keepempty = false))
print("ready"); flush(stdout)
opening(ARGS[1])
print(" and alive")
"""

"libtorch ends the process if a library registers anything a second time, so another Julia opens it first."
function _require_harmless(file::String)
    julia = joinpath(Sys.BINDIR, Base.julia_exename())
    command = ignorestatus(
        `$julia --startup-file=no --compile=min --handle-signals=no -e $_TRIAL -- $file`,
    )
    open_already, said, complaints = IOBuffer(join(Libdl.dllist(), '\0')), IOBuffer(), IOBuffer()
    run(pipeline(command; stdin = open_already, stdout = said, stderr = complaints))
    text = String(take!(said))
    startswith(text, "ready") && !endswith(text, "alive") || return nothing
    reason = match(r"(?:what\(\):|exception of type \S+)\s*([^\n]*)", String(take!(complaints)))
    throw(TorchError(
        "$file would end Julia, as when another library has registered its operators already. $(reason === nothing ? "" : reason[1])",
    ))
end

"""
    load_operators(path)

Open a shared library of operators, and return the names of those that it registers. It has to be
built for this libtorch. `torchart install --operators` checks that, and has it opened every time.
"""
function load_operators(path::AbstractString)
    file, before = abspath(_path(path)), _operator_names()
    advice = "`torchart install --operators` takes a package or a folder of sources too, and says what does not fit."
    isfile(file) || throw(TorchError("$file is not a file. $advice"))
    Libdl.dlopen(file, Libdl.RTLD_LAZY | Libdl.RTLD_NOLOAD; throw_error = false) === nothing ||
        return String[]
    _require_harmless(file)
    try
        Libdl.dlopen(file, Libdl.RTLD_NOW | Libdl.RTLD_DEEPBIND)
    catch failure
        failure isa ErrorException ? throw(TorchError("$(failure.msg)\n$advice")) : rethrow()
    end
    return setdiff(_operator_names(), before)
end
