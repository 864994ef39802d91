# Each layer names what it imports, and imports only from those below it.
const ROWS = (Calls = 1, Arrays = 2, Files = 3, Gradients = 3, Models = 4, Training = 5)
const SOURCES = joinpath(OWN_TESTS, "..", "src")

parsed(path) = Meta.parseall(read(path, String))

symbols_in(expression::Expr) = mapreduce(symbols_in, union, expression.args; init = Symbol[])
symbols_in(node::QuoteNode) = symbols_in(node.value)
symbols_in(other) = other isa Symbol ? [other] : Symbol[]

function imports_in(expression)
    expression isa Expr || return Expr[]
    expression.head in (:using, :import) && return [expression]
    return mapreduce(imports_in, vcat, expression.args; init = Expr[])
end

"The layers that some code imports from, each with the names that it asks for."
function wanted_by(code)
    wanted = Pair{Symbol, Vector{Symbol}}[]
    for statement in imports_in(code), part in statement.args
        path, names... = part.head === :(:) ? part.args : [part]
        path.args[1] === :. && push!(wanted, path.args[end] => Symbol[n.args[1] for n in names])
    end
    return wanted
end

is_private(name::Symbol) = occursin(r"^@?_\p{L}", String(name))

@testset "$name" for (name, row) in pairs(ROWS)
    layer, folder = getfield(T, name), joinpath(SOURCES, lowercase(String(name)))
    head = parsed(joinpath(folder, "module.jl"))
    body = Expr(
        :block,
        (parsed(joinpath(folder, f)) for f in readdir(folder) if f != "module.jl")...
    )
    wanted, used = wanted_by(head), symbols_in(body)

    @test all(lower -> ROWS[lower] < row, first.(wanted))
    @test imports_in(body) == [] && intersect(used, keys(ROWS)) == []
    @test setdiff(vcat(last.(wanted)...), used, [:_Package]) == []
    @test filter(each -> is_private(each) && !isdefined(layer, each), used) == []
    @test filter(each -> !isdefined(layer, each) || is_private(each), names(layer)) == []
end

@testset "users see one package" begin
    @test sort(filter(each -> endswith(each, ".jl"), readdir(SOURCES))) ==
        ["bindings.jl", "warm_up.jl"]
    for layer in map(name -> getfield(T, name), keys(ROWS))
        @test filter(name -> getfield(T, name) !== getfield(layer, name), names(layer)) == []
    end
    @test !any(name -> Base.isexported(T, name), keys(ROWS))
end
