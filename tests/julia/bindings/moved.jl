# Programs that were exported on the CPU give PyTorch's results on each form of the stand-in for a GPU.
isdefined(Main, :replay) || include("judging.jl")

host_copies() = T.operator("second::host_copies")()

"Whether a model has run and taken a step. It may fail only for what the device lacks."
function runs(name, place)
    try
        model = replay(name, place)
        before = host_copies()
        isempty(parameters(model)) || T.step!(T.AdamW(model))
        @test host_copies() == before
        return true
    catch failure
        said = sprint(showerror, failure)
        place == "second:2" && names_a_lack(said) || rethrow()
        println(name, ": ", first(split(said, '\n')))
        return false
    end
end

# The first has to be refused, which devices.jl tests. The stand-in has no autocast for the others.
const LEFT_OUT = ["written_attention", "modes", "uncached"]

@testset "on $place" for place in ("second:1", "second:2")
    names, count = setdiff(judged_names(), LEFT_OUT), 0
    @testset "$name" for name in names
        count += runs(name, place)
    end
    println("$count of $(length(names)) run on $place")
    @test count >= 0.75 * length(names)
end
