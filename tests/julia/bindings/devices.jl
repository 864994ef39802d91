# What a GPU asks of the bindings, on the stand-in of tests/support/second_device.cpp.
using LinearAlgebra, Statistics
using .T: backward!, requires_grad!, step!, zero_grad!

isdefined(Main, :replay) || include("judging.jl")

const LIKE_CUDA, LIKE_APPLES = "second:1", "second:2"

ask(name, arguments...) = T.operator("second::$name")(arguments...)
on(place, array) = to!(Tensor(array), place)

"By how much a call raises one of the device's counts."
function counted(f, name, arguments...)
    before = ask(name, arguments...)
    f()
    return ask(name, arguments...) - before
end

const EVERYDAY = split(
    """
    t .> 0.1
    t .<= 1 // 2 + 0.0
    t .== labels
    labels .< 2.5
    half .> t
    norm(t)
    norm(half, 3)
    norm(t .* 1.0f30)
    t .^ 0.3
    0.999 .^ (1000 .* t)
    (-t) .^ labels
    mod.(t, 2.0)
    mod.(1000 .* t, 0.1)
    mod.(-3.0f0 .* labels, 0.1)
    rem.(-1000 .* t, 2π)
    round.(Int, t)
    half .* 0.5
    max.(half, -Inf)
    sinpi.(t)
    t[t .> 1]
    c = copy(t); c[t .> 1] .= 0; c
    t[[1, 3]]
    t[:, labels]
    t[labels[:, 1], 2:3]
    t[t[:, 1] .> 1, :]
    repeat(t, 2)
    circshift(t, 1)
    triu(t)
    diag(t)
    (x -> x / (1 + exp(-x))).(t)
    """,
    '\n';
    keepempty = false,
)

@testset "$source" for source in EVERYDAY
    f = eval(Meta.parse("(t, half, labels) -> begin $source end"))
    t = Float32[0.1 0.5 3; 1.25 2 2.5; 7 0.3 1]
    arrays = (t, Float16.(t), [1 2 3; 3 2 1; 2 2 1])
    wanted = Base.invokelatest(f, arrays...)
    for place in (LIKE_CUDA, LIKE_APPLES)
        tensors, got = map(array -> on(place, array), arrays), Ref{Tensor}()
        compute() = @test_logs got[] = Base.invokelatest(f, tensors...)
        @test counted(compute, "float64_elements") == 0
        @test device(got[]) == place && size(got[]) == size(wanted)
        @test all(
            isapprox.(
                Array(got[]),
                wanted;
                rtol = 4 * eps(float(eltype(got[]))) + 2.0e-6,
                atol = 1.0e-12,
            ),
        )
    end
end

@testset "integers and floats compare exactly on $place" for place in ("cpu", LIKE_APPLES)
    integers = [2^24 .+ (-1:2); typemax(Int); typemin(Int) .+ (0:1); 0]
    floats = Float32[2^24 2^24 + 2 2.0^63 -2.0^63 0.5 NaN Inf]
    for f in (==, !=, <, <=, >, >=)
        @test Array(f.(on(place, integers), on(place, floats))) == f.(integers, floats)
        @test Array(f.(on(place, floats), on(place, integers))) == f.(floats, integers)
        for number in (floats..., 2^24 + 1, 1.0e300, -1.0e-300), array in (integers, floats)
            @test Array(f.(on(place, array), number)) == f.(array, number)
        end
    end
    @test Array(on(place, Float32[-1, 1]).^on(place, [2^24 + 1])) == [-1, 1]
end

@testset "what would be Float64 is Float32, and asking for it names the lack" begin
    mask = on(LIKE_APPLES, [true, false, false, false])
    @test mean(mask)[] === 0.25f0 && Array(mask .+ [0.5]) == Float32[1.5, 0.5, 0.5, 0.5]
    @test counted(() -> mean(on(LIKE_CUDA, trues(1000))), "float64_elements") < 10
    for call in (() -> Float64.(mask), () -> to!(mask, Float64), () -> on(LIKE_APPLES, [1.0]))
        @test occursin("no Float64", message(call))
    end
end

@testset "a copy for Julia is said once, and an index is checked" begin
    t = on(LIKE_CUDA, Float32[-1, 2])
    branching(x) = x > 0 ? x : zero(x)
    for call in (() -> branching.(t), () -> sortperm(t), () -> [x for x in t])
        @test_logs (:warn, r"on a copy of a tensor from second:1") (call(), call())
    end
    @test_logs (Array(t), collect(t), t[1], sum(t)[], sum(t) > 0)
    @test_throws BoundsError t[on(LIKE_CUDA, [0])]
    @test_throws BoundsError t[on(LIKE_CUDA, [true])]
    @test_throws DomainError sqrt.(t)
    @test_throws TorchError t .+ on("second:0", Float32[1, 2])
end

@testset "at_sync waits for each device in use" begin
    model = load_model(model_file("trained.pt"); device = "second:0")
    @test counted(() -> @test(counted(at_sync, "waits", 0) == 1), "waits", 1) == 1
    @test device(model(on("second:0", Array(load_weights(model_file("runs.pt"))["x"])))) ==
        "second:0"
end

@testset "a step on $place copies nothing to the host" for place in (LIKE_CUDA, LIKE_APPLES)
    recorded = load_weights(model_file("runs.pt"))
    x, y = (to!(recorded[name], place) for name in ("x", "y"))
    rows, swish = on(place, [2, 1]), v -> v / (1 + exp(-v))
    for (file, new) in ("trained.pt" => T.SGD, "trained.pt2" => T.AdamW)
        model = load_model(model_file(file); device = place)
        optimizer, weight = new(model; lr = 0.01), first(values(parameters(model)))
        copies = counted("host_copies") do
            zero_grad!(optimizer)
            out = model(x)
            loss = mean(abs2, out .- y) + 0.01 * norm(weight) + std(out) + out[1]^2
            loss += sum(log.(1 .+ abs.(out).^1.3)) + sum(swish.(out[rows, :]) .* (y[1:2, :] .> 0.1))
            backward!(loss + sum(out[y .> 0]))
            T.clip_grad_norm!(model, 1)
            step!(optimizer)
            no_grad(() -> weight .-= 0.01 .* T.grad(weight) ./ (sqrt.(abs2.(weight)) .+ 1.0e-8))
        end
        @test copies == 0
    end
end

@testset "$file is saved and resumed on $place" for place in (LIKE_CUDA, LIKE_APPLES), file in (
        "trained.pt",
        "trained.pt2",
    )
    recorded = load_weights(model_file("runs.pt"))
    x, y = (to!(recorded[name], place) for name in ("x", "y"))
    losses(model, optimizer) = map(1:15) do _
        zero_grad!(optimizer)
        loss = aten_mse_loss(model(x), y)
        backward!(loss)
        step!(optimizer)
        loss[]
    end
    for (kind, settings, before, after) in recorded["runs"]
        new, folder = getfield(T, Symbol(kind)), mktempdir()
        model = load_model(model_file(file))
        optimizer = new(model; (Symbol(name) => value for (name, value) in settings)...)
        @test losses(to!(model, place), optimizer) ≈ before rtol = 1.0e-4
        save_model(joinpath(folder, file), model)
        T.save_weights(joinpath(folder, "optimizer.pt"), T.state_dict(optimizer))

        model = load_model(joinpath(folder, file); device = place)
        optimizer = T.load_state_dict!(new(model), load_weights(joinpath(folder, "optimizer.pt")))
        @test losses(model, optimizer) ≈ after rtol = 1.0e-4
    end
end

@testset "operands that belong on the CPU stay there" begin
    for place in (LIKE_CUDA, "meta")
        model = load_model(model_file("splitting.pt2"); device = place)
        x = on(place, zeros(Float32, 6, 4))
        @test size.(model(x)) == ((1, 4), (3, 4), (2, 4)) && device(model.cuts) == "cpu"
    end
end

@testset "a write through a view that the device cannot take is refused" begin
    call = only(load_weights(model_file("written_attention.judged"))["calls"])
    model = load_model(model_file("written_attention.pt2"); device = LIKE_CUDA)
    said = message(() -> no_grad(() -> model(to!(only(call["arguments"]), LIKE_CUDA))))
    @test occursin("run_decompositions", said)
end
