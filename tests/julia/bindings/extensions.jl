# The extensions, beside the stand-ins of tests/support/ecosystem.py. ARGS[2] is a TorchScript model.
using Test, LibDoeyeCaml
using LibDoeyeCaml: pullback, requires_grad!
import Adapt, DLPack, Functors, JLD2, Optimisers
using ChainRulesCore: NoTangent, rrule, unthunk

tangents(f, x) = last(rrule(pullback, f, x))((3.0, NoTangent()))

@testset "ChainRulesCore" begin
    weighing(weights, factor) = x -> factor * sum(weights .* x.^2)
    _, of_f, of_x = tangents(weighing([1.0, 2], 1.0), [1.0, 2])
    @test of_x == [6, 24] && of_f.parts.weights == [3, 12]
    @test_throws ArgumentError unthunk(of_f.parts.factor)
    @test_throws ArgumentError tangents((box -> x -> sum(box[] .* x))(Ref([1.0])), [1.0])

    model, x = load_model(ARGS[2]), Tensor(ones(1, 2))
    y, back = rrule(model, x)
    of_model = first(back(y))
    LibDoeyeCaml.backward!(sum(abs2, model(x)) / 2)
    @test length(of_model) == length(parameters(model)) > 0
    @test all(
        (of_model + of_model)[name] ≈ 2LibDoeyeCaml.grad(each)
        for (name, each) in parameters(model)
    )
end

@testset "JLD2" begin
    tensor = Tensor([1.0 2; 3 4])
    stored = JLD2.wconvert(JLD2.writeas(Tensor), tensor)
    @test stored[].value isa Vector{UInt8} && JLD2.read_as(Tensor, stored) == tensor
    @test_throws ArgumentError JLD2.rconvert(
        Tensor,
        typeof(stored)((format = 2, value = stored[].value)),
    )
end

@testset "Adapt and Functors" begin
    tensor, model = Tensor([1.0, 2]), load_model(ARGS[2])
    @test Adapt.adapt_storage(Array, tensor)::Vector ==
        tensor ==
        Adapt.adapt_storage(Tensor, [1.0, 2])::Tensor
    @test_throws ArgumentError Adapt.adapt_storage(Array, requires_grad!(copy(tensor)))
    @test first(Functors.functor(Tensor, tensor)) === ()
    children, rebuild = Functors.functor(typeof(model), model)
    @test all(
        iszero,
        values(parameters(rebuild(Dict(name => zero(each) for (name, each) in children)))),
    )
end

@testset "Optimisers" begin
    tensor, rule = requires_grad!(Tensor([1.0, 2])), Optimisers.Summing()
    state, step = Optimisers.apply!(rule, Optimisers.init(rule, tensor), tensor, [2.0, 2])
    Optimisers.subtract!(tensor, step)
    @test state::Tensor == [2, 2] && tensor == [0, 1] && Optimisers.isnumeric(tensor)
end

@testset "DLPack" begin
    tensor = Tensor([1.0 2; 3 4])
    @test unsafe_load(DLPack.from_dlpack(tensor), 2) == 2
    @test_throws ArgumentError DLPack.from_dlpack(view(tensor, :, 1))
end
