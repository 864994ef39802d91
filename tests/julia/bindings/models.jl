const expected = load_weights(model_file("expected.pt"))

@testset "TorchScript" begin
    model, x = load_model(model_file("net.pt")), expected["x"]
    @test close_to(model(x), expected["output"])
    @test close_to(model(x; scale=2), 2expected["output"])
    chosen, counts, pair, is_training = model.describe([x, -x], Dict("second" => 1), (true, "é"))
    @test close_to(chosen["second"], -x) && (counts, pair, is_training) == ([2], (true, "é"), false)
    @test train!(model).describe([], Dict(), (false, "")) == (Dict(), [0], (false, ""), true)
    @test occursin("describe", message(() -> model.descibe()))
    @test occursin("Tensor(array)", message(() -> model(Array(x))))

    optimizer = ato_sgd(0.1, 0.0, 0.0, 0.0, false)
    ato_add_parameters(optimizer, values(parameters(model)))
    losses = map(1:5) do _
        ato_zero_grad(optimizer)
        loss = aten_mse_loss(model(x), expected["y"])
        at_backward(loss, false, false)
        ato_step(optimizer)
        loss[]
    end
    @test losses ≈ expected["losses"] rtol = 1e-5
    save_model(model_file("tuned.pt"), to!(eval!(model), "cpu"))
    @test close_to(load_model(model_file("tuned.pt"))(x), model(x))

    for ask in (() -> to!(model, "cuda"), () -> load_model(model_file("net.pt"); device="cuda:0"), () -> aten_ones([1]; device="cuda"))
        @test occursin("CPU build", message(ask))
    end
end

@testset "weights" begin
    weights, live = load_weights(model_file("weights.pt")), parameters(load_model(model_file("net.pt")))
    @test weights isa Dict{String,Tensor} && length(weights) == 9 && length(live) == 6
    @test all(name -> close_to(weights[name], live[name]), keys(live))
    @test Array(expected["counts"]) == [0 3; 1 4; 2 5]
    checkpoint = load_weights(model_file("checkpoint.pt"))
    @test checkpoint["epoch"] == 3 && keys(checkpoint["model"]) == keys(weights) && keys(checkpoint["named"]) == keys(live)
    @test checkpoint["optimizer"]["param_groups"][1]["betas"] == (0.9, 0.999)
    @test size(checkpoint["half"]) == (6, 4)
end

@testset "what a TorchScript model has" begin
    model = load_model(model_file("habits_for_aotinductor.pt"))
    @test model.training && model.temperature == 0.5 && model.layer.weight == parameters(model)["layer.weight"]
    @test repr(model) == "ScriptModule(Habits, 10 parameters, Float32 on cpu)"
    @test occursin("methods: forward, on_a_gpu", repr("text/plain", model))
    model.temperature = 0.25
    @test_logs (:warn, r"the model warns") foreach(_ -> model(aten_ones([2, 2])), 1:5)
    @test model(aten_ones([1])) == [4]
    @test occursin("aten_contiguous", message(() -> model(Tensor(ones(2, 3); copy=false))))
    said = message(() -> model.on_a_gpu(aten_ones([1])))
    @test occursin("names the device cuda:0", said) && occursin("torch.export", said) && length(said) < 300
    save_model(model_file("habits.pt"), to!(model, Float64))
    saved = load_model(model_file("habits.pt"))
    @test T.extra_files(saved) == Dict("labels.txt" => "a\0é") && eltype(saved.layer.bias) == Float64
end

@testset "files of other kinds" begin
    whole = read(model_file("net.pt"))
    write(model_file("cut.pt"), whole[1:end÷2])
    write(model_file("hollow.pt"), [whole[1:100]; zero(whole[101:end÷2]); whole[end÷2+1:end]])
    write(model_file("empty.pt"), "")
    for load in (load_model, load_weights), (name, words) in ("empty.pt" => "is empty", "absent.pt" => "No such file", "cut.pt" => "damaged")
        said = message(() -> load(model_file(name)))
        @test occursin(words, said) && occursin(r"damaged|corrupt", said) == (name == "cut.pt")
    end
    @test occursin(r"damaged|corrupt", message(() -> load_model(model_file("hollow.pt"))))
    @test occursin("load_weights", message(() -> load_model(model_file("weights.pt"))))
    @test occursin("load_model", message(() -> load_weights(model_file("net.pt"))))
end
