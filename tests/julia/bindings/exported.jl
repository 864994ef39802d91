isdefined(Main, :replay) || include("judging.jl")

program(name; options...) = load_model(model_file("$name.pt2"); options...)
recorded_call(name) = load_weights(model_file("$name.judged"))["calls"][1]
rows(count) = aten_ones([count, 4])

@testset "inputs are checked" begin
    stateful, nested, derived, total = program("stateful"),
        program("nested"),
        program("derived"),
        aten_zeros([4])
    x = rows(2)
    call_nested = (pair, extra, times; mode = "fast") -> nested(
        pair,
        extra,
        times;
        shift = total,
        mode,
    )
    extra = (a = x, größe = x)
    @test call_nested([x, (x,)], extra, 3)["sum"] == fill(6, 2, 4)
    @test size(stateful(x; total = aten_zeros([4]))) == (2, 4)
    for (call, words) in (
            (() -> stateful(x)) => "model(x, total)",
            (() -> stateful(x, total; other = 1)) => "model(x, total)",
            (() -> stateful(Array(x), total)) => "Tensor(array)",
            (() -> stateful(Float64.(x), total)) => "Float64",
            (() -> stateful(aten_to_dtype_layout(x; device = "meta"), total)) => "meta",
            (() -> stateful(rows(101), total)) => "at most 100",
            (() -> stateful(total, total)) => "x has the size (4,)",
            (() -> stateful(x, aten_zeros([5]))) => "dynamic_shapes",
            (() -> call_nested((x, [rows(3)]), extra, 3)) => "pair[2][1] has the size (3, 4)",
            (() -> call_nested((x, x), extra, 3)) => "pair[2] has to be a tuple or a vector",
            (() -> call_nested((x, [x]), (a = x,), 3)) => "a, größe",
            (() -> call_nested((x, [x]), extra, 4)) => "times was fixed as 3",
            (() -> call_nested((x, [x]), extra, 3; mode = "slow")) => "mode was fixed",
            (() -> derived(rows(5), rows(9), rows(4))) => "double has the size (9, 4)",
            (() -> derived(rows(3), rows(4), rows(2))) => "at least 3",
            (() -> program("guarded")(rows(7))) => "does not hold",
        )
        said = message(call)
        @test startswith(said, "ArgumentError") && occursin(words, said)
    end
    @test stateful.calls == 1 && total == zeros(4)
end

@testset "inputs are still checked after a call that passed" begin
    guarded, strided = program("guarded"), program("strided")
    @test guarded(rows(6)) == guarded(rows(6)) == fill(3, 6, 4)
    @test occursin("does not hold", message(() -> guarded(rows(7))))
    @test occursin("Float64", message(() -> guarded(Float64.(rows(6)))))
    @test occursin("takes Float64", message(() -> T.to!(guarded, Float64)(rows(6))))
    values = Float32[1 2 3 4; 5 6 7 8]
    @test strided(Tensor(values)) == strided(Tensor(values; copy = false)) == [1, 3, 5]
end

@testset "a repeated call gives what a first one does" begin
    model, x = program("stateful"), Tensor(Float32[1 2 3 4; 8 6 7 5; 0 2 9 1])
    function outcome(model)
        total = aten_zeros([4])
        T.zero_grad!(model)
        at_manual_seed(1)
        output = model(x, total)
        T.backward!(sum(sin.(output)))
        return map(Array, (output, total, model.calls, T.grad(model.first.weight)))
    end
    outcome(model)
    # This one has the same state, and has never been called.
    fresh = program("stateful")
    T.load_state_dict!(fresh, T.state_dict(model))
    @test outcome(model) == outcome(fresh) && model.calls == 2
    @test at_requires_grad(no_grad(() -> model(x, aten_zeros([4])))) == 0
end

@testset "an input may lie in any order" begin
    call, model = recorded_call("transposed"), program("transposed")
    @test model(aten_contiguous(call["arguments"][1])) == call["output"]
    array = ones(Float32, 2, 4)
    program("mutating")(Tensor(array; copy = false))
    @test all(==(2), array)
    twice, transposed = program("twice"), Tensor(ones(Float32, 3, 2))'
    @test twice(transposed, transposed) == fill(8, 2, 3) && transposed == fill(4, 2, 3)
    square = Tensor(ones(Float32, 3, 3))
    @test occursin(
        "another shares",
        message(() -> twice(view(square', 1:2, :), view(square, 1:2, :))),
    )
    @test program("strided")(view(Tensor(Float32[1:6 7:12]'), :, 1:4)) == [1, 3, 5]
end

@testset "what cannot run is refused when it is loaded" begin
    @test occursin("elsewhere::twice", message(() -> program("missing")))
    @test occursin("torch.vmap", message(() -> program("vmap")))
    @test occursin("CPU build", message(() -> program("stateful"; device = "cuda")))
    @test occursin("load_model", message(() -> load_weights(model_file("stateful.pt2"))))
end

@testset "live tensors" begin
    model = program("stateful")
    @test model.first.weight === model.second.weight === parameters(model)["first.weight"]
    @test model.training &&
        train!(model) === model &&
        occursin("model.eval()", message(() -> eval!(model)))
    @test occursin("first, ", message(() -> model.fisrt))
    @test repr(model) == "ExportedModel(Stateful, 36 parameters, Float32 on cpu)"
    @test occursin("called as model(x, total)\n  x: Float32 of size (s", repr("text/plain", model))

    stream = IOBuffer()
    serialize(stream, [model, model])
    restored, again = deserialize(seekstart(stream))
    copies = (deepcopy(model), restored)
    no_grad(() -> fill!(model.first.weight, 3))
    model(rows(2), aten_zeros([4]))
    save_model(model_file("julia-stateful.pt2"), model)
    @test restored === again && T.state_dict(program("julia-stateful")) == T.state_dict(model)
    for other in copies
        call = recorded_call("stateful")
        at_manual_seed(1)
        @test agrees(call_as_recorded(other, call), call["output"]) &&
            other.first.weight === other.second.weight
    end
end

@testset "$name moves to the meta device, with its constants" for name in ("arguments", "half_way")
    call = recorded_call(name)
    inputs = map(each -> aten_to_dtype_layout(each; device = "meta"), call["arguments"])
    for model in (program(name; device = "meta"), to!(program(name), "meta"))
        @test unique(map(device, tensors_in(model(inputs...)))) == ["meta"]
    end
end

@testset "$name as $type" for name in ("half_way", "functional", "large_numbers"), type in (
        Float16,
        T.BFloat16,
        Float64,
    )
    model, call = program(name), recorded_call(name)
    optimizer = T.SGD(model; lr = 1)
    output = to!(model, type)(map(each -> aten_to_dtype(each, type), call["arguments"])...)
    @test eltype(output) === type &&
        aten_allclose(aten_to_dtype(output, Float32), call["output"], 0.02, 0.02)
    before = deepcopy(T.state_dict(model))
    T.backward!(aten_sum(output))
    T.step!(optimizer)
    @test T.state_dict(model) != before
    @test occursin("Convert it back", message(() -> save_model(tempname(), model)))
    @test eltype(to!(model, Float32)(call["arguments"]...)) === Float32
end

@testset "order and identity" begin
    names, model = load_weights(model_file("sharing-True.judged")), program("sharing-True")
    @test collect(keys(T.state_dict(load_model(model_file("sharing.pt"))))) == names["state names"]
    unordered = Dict(parameters(model))
    parameters(model.b)
    @test all(T.SGD(unordered).param_groups[1]["params"] .=== values(parameters(model)))
    T.requires_grad!(model.b, false)
    save_model(model_file("julia-frozen.pt2"), model)
    is_trained(model) = [at_requires_grad(each) for each in values(parameters(model))]
    @test is_trained(program("julia-frozen")) == is_trained(model) &&
        count(iszero, is_trained(model)) == 2
end

@testset "a size that cannot be checked is refused" begin
    path, member = tempname(), "models/model.json"
    halved(bytes) = replace(
        String(bytes),
        r"\"expr_str\": \"(Symbol\([^)]*\))\"" => s"\"expr_str\": \"FloorDiv(\1, Integer(2))\"",
    )
    write_changed(halved, path, "chain.pt2", member)
    @test occursin("cannot be checked", message(() -> load_model(path)))
end

@testset "intermediates are freed after their last use" begin
    model, x = program("chain"), rows(2_000_000)
    peak = () -> 1024 * parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])
    model(rows(2))
    write("/proc/self/clear_refs", "5")
    before = peak()
    model(x)
    @test peak() - before < 4 * sizeof(x)
end
