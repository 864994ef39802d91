# Fine-tuning in the usual ways gives the losses that tests/support/pytorch/tuning.py has recorded.
using .T: BFloat16, autocast, buffers, clip_grad_norm!, grad, requires_grad!, with_parameters

const TUNING = load_weights(model_file("tuning.pt"))

function tuned_losses(predict, trained; limit = nothing)
    optimizer, found = T.SGD(trained; lr = 0.2), Float32[]
    for step in 0:5
        at_manual_seed(step)
        T.zero_grad!(optimizer)
        loss = aten_mse_loss(Float32.(predict()), TUNING["y"])
        T.backward!(loss)
        push!(found, loss[])
        limit === nothing || push!(found, clip_grad_norm!(trained, limit))
        T.step!(optimizer)
    end
    return found
end

as_in_pytorch(ours, way; rtol = 1.0e-5) = all(isapprox.(ours, TUNING[way]; rtol))

@testset "$file" for file in ("tuned-train.pt2", "tuned.pt")
    x, fresh = TUNING["x"], () -> load_model(model_file(file))

    model = requires_grad!(fresh(), false)
    weight, (a, b) = model.layers[1].weight,
        (requires_grad!(copy(TUNING[name])) for name in ("a", "b"))
    adapted() = with_parameters(model, Dict("layers.0.weight" => weight + b * a))(x)
    @test as_in_pytorch(tuned_losses(adapted, [a, b]), "low_rank")
    @test grad(weight) === nothing && model["layers.1.weight"] == fresh().layers[end].weight

    model = fresh()
    foreach(part -> requires_grad!(part, false), (model.encoder, model.layers[1]))
    @test as_in_pytorch(tuned_losses(() -> model(x), model), "frozen")

    model = fresh()
    @test as_in_pytorch(tuned_losses(() -> model(x), model; limit = 0.5), "clipped")

    model = fresh()
    @test as_in_pytorch(
        tuned_losses(() -> autocast(() -> model(x), BFloat16), model),
        endswith(file, ".pt") ? "mixed script" : "mixed",
    )
    @test eltype(autocast(() -> model(x), BFloat16)) === BFloat16 && eltype(model(x)) === Float32

    model = fresh()
    for_evaluation = with_parameters(
        load_model(model_file("tuned-eval.pt2")),
        merge(parameters(model), buffers(model)),
    )
    tuned_losses(() -> model(x), [model.encoder, model.layers, model.head])
    @test for_evaluation(x) ≈ TUNING["evaluated"]

    by_name = only(T.gradient(model -> sum(model(x)), model))
    @test collect(keys(by_name)) == collect(keys(parameters(model))) &&
        by_name["head.bias"] == [16, 16]

    @test (length(model.encoder), length(collect(model.layers))) == (4, 2)
    @test_throws BoundsError model.layers[3]
    with(given...) = message(() -> with_parameters(model, Dict(given...)))
    @test occursin("no parameter or buffer bias", with("bias" => x))
    @test occursin("the model's is Float32 of size (2,)", with("head.bias" => Tensor([1.0, 2])))
    @test occursin("is tied", with("layers.0.weight" => weight, "layers.1.weight" => 2weight))
    @test occursin("with_parameters", message(() -> parameters(model)["head.bias"] = x))
    computed = with_parameters(model, Dict("head.bias" => 2model.head.bias))
    @test occursin("was computed", message(() -> to!(computed, Float64)))
end

@testset "a trace has its mode fixed" begin
    model = load_model(model_file("traced.pt"))
    @test train!(model) === model && occursin("model.eval()", message(() -> eval!(model)))
    @test !eval!(load_model(model_file("tuned.pt"))).training
end

@testset "a recurrent layer reads its weights from a list" begin
    model = load_model(model_file("recurrent.pt"))
    doubled = with_parameters(model, Dict("cell.weight_hh_l0" => 2model.cell.weight_hh_l0))
    @test doubled(TUNING["x"]) ≈ TUNING["recurrent"]
    @test !(model(TUNING["x"]) ≈ TUNING["recurrent"])
end

@testset "autocast belongs to a task" begin
    x, started, finished = TUNING["x"], Channel(0), Channel(0)
    task = @async autocast(() -> (put!(started, 1); take!(finished); eltype(x' * x)), Float16)
    take!(started)
    @test eltype(x' * x) === Float32
    put!(finished, 1)
    @test fetch(task) === Float16
    @test autocast(() -> autocast(() -> eltype(x' * x), Float32), BFloat16) === Float32
    @test_throws ArgumentError autocast(() -> x, Float64)
end

@testset "the guide's potential" begin
    guide, reader = read(
        joinpath(@__DIR__, "../../../docs/guides/train-a-scientific-model.md"),
        String,
    ),
        Module()
    code = join(block[1] for block in eachmatch(r"(?s)```julia\n(.*?)```", guide))
    cd(() -> include_string(reader, replace(code, "LibTorchCApi" => NAME)), modules)
    losses = Base.invokelatest(getfield, reader, :losses)
    @test as_in_pytorch(losses, "potential"; rtol = 1.0e-3)
    @test losses[end] < losses[1] / 10
end
