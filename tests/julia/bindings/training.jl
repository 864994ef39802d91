using .T: save_weights, state_dict, load_state_dict!, step!, zero_grad!

const RECORDED = load_weights(model_file("runs.pt"))

function losses_of(model, optimizer)
    return map(1:15) do _
        zero_grad!(optimizer)
        loss = aten_mse_loss(model(RECORDED["x"]), RECORDED["y"])
        T.backward!(loss)
        step!(optimizer)
        loss[]
    end
end

follow(ours, theirs) = all(isapprox.(ours, theirs; rtol = 1.0e-5))

@testset "$file, $kind $number" for file in ("trained.pt", "trained.pt2"), (
        number,
        (kind, settings, before, after),
    ) in enumerate(RECORDED["runs"])

    model, new = load_model(model_file(file)), getfield(T, Symbol(kind))
    optimizer = new(model; (Symbol(name) => value for (name, value) in settings)...)
    @test follow(losses_of(model, optimizer), before)
    save_weights(
        model_file("julia-$number.pt"),
        (model = state_dict(model), optimizer = state_dict(optimizer)),
    )
    unbroken = losses_of(model, optimizer)
    @test follow(unbroken, after)

    for side in ("julia", "python")
        model, saved = load_model(model_file(file)), load_weights(model_file("$side-$number.pt"))
        optimizer = load_state_dict!(new(values(parameters(model))), saved["optimizer"])
        resumed = losses_of(load_state_dict!(model, saved["model"]), optimizer)
        # TorchScript rounds otherwise once it has optimized a model.
        @test side == "julia" && file == "trained.pt2" ?
            resumed == unbroken :
            follow(resumed, after)
    end
end

@testset "what does not fit changes nothing" begin
    model, saved = load_model(model_file("trained.pt2")), load_weights(model_file("python-4.pt"))
    before, state = deepcopy(state_dict(model)), saved["model"]
    @test_throws DimensionMismatch load_state_dict!(
        model,
        merge(state, Dict("12.bias" => Tensor([1.0]))),
    )
    state["module.12.bias"] = pop!(state, "12.bias")
    @test occursin(
        "lacks 12.bias; the model has no module.12.bias",
        message(() -> load_state_dict!(model, state)),
    )
    @test state_dict(model) == before
    @test_logs (:warn, r"lacks 12.bias; the model has no module.12.bias") load_state_dict!(
        model,
        state;
        strict = false,
    )
    @test state_dict(model)["0.weight"] == state["0.weight"]
    for (wrong, target) in (
            Dict("_orig_mod.$k" => v for (k, v) in before) => model,
            state_dict(model[1]) => model,
        )
        said = message(() -> load_state_dict!(target, wrong; strict = false))
        @test occursin("does not fit", said) && !occursin("strict", said)
    end
    prefixed = Dict("module.$k" => v for (k, v) in before)
    remedy = match(r"Give `(.*)`", message(() -> load_state_dict!(model, prefixed)))[1]
    mended = Base.invokelatest(eval(Meta.parse("state -> $remedy")), prefixed)
    @test state_dict(load_state_dict!(model, mended)) == before

    @test occursin(
        "another optimizer",
        message(() -> load_state_dict!(T.SGD(model), saved["optimizer"])),
    )
    @test occursin(
        "groups have",
        message(() -> load_state_dict!(T.Adam(parameters(model)["0.weight"]), saved["optimizer"])),
    )
    @test occursin("has no rate", message(() -> T.Adam(model; rate = 1)))
    @test occursin("lr may not be", message(() -> T.Adam(model; lr = -1)))
    @test occursin("state_dict", message(() -> deepcopy(T.Adam(model))))
end

@testset "steps in half precision, of $kind" for (kind, settings, start, after) in RECORDED[
        "halves",
    ]
    weight = T.requires_grad!(copy(start))
    optimizer = getfield(T, Symbol(kind))(
        [weight];
        (Symbol(name) => value for (name, value) in settings)...
    )
    for _ in 1:30
        zero_grad!(optimizer)
        T.backward!(aten_sum(aten_sin(weight)))
        step!(optimizer)
    end
    @test weight == after
end

@testset "groups" begin
    a, b = (T.requires_grad!(Tensor([1.0])) for _ in 1:2)
    optimizer = T.SGD([(params = [a], lr = 0.5), (params = [b],)]; lr = 0.1)
    optimizer.param_groups[2]["lr"] = 0.25
    T.backward!(sum(a + b))
    step!(optimizer)
    @test (a, b) == ([0.5], [0.75]) && repr(optimizer) == "SGD(2 tensors; lr=0.5, 0.25)"
    zero_grad!(optimizer; set_to_none = false)
    @test T.grad(a) == [0]
end
