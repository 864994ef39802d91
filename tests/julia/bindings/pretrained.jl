@testset "$name" for name in ("minilm", "resnet18")
    model, inputs = load_model(model_file("$name.pt2")), load_weights(model_file("$name-inputs.pt"))
    expected = load_weights(model_file("$name-expected.pt"))
    difference = maximum(abs.(no_grad(() -> model(inputs...)) - expected["output"]))[]
    @test difference <= 1e-5

    optimizer, target = T.SGD(model; lr=0.002), expected["target"]
    losses = map(1:5) do _
        T.zero_grad!(optimizer)
        loss = sum((model(inputs...) - target) .^ 2) ./ sum(target .^ 2)
        at_backward(loss, false, false)
        T.step!(optimizer)
        loss[]
    end
    @test all(isapprox.(losses, expected["losses"]; rtol=1e-4))
    @test last(losses) < 0.99first(losses)
    println("$name: outputs differ by $difference, and the losses $losses by $(maximum(abs.(losses - expected["losses"])))")
end

@testset "distilgpt2 generates Python's tokens" begin
    # The example names its package, which here may be the other one.
    code = read(joinpath(@__DIR__, "../../../docs/pretrained/generate.jl"), String)
    cd(() -> include_string(Main, replace(code, "using LibTorchCApi" => "")), modules)
    expected = load_weights(model_file("distilgpt2-expected.pt"))
    @test Main.generated == expected["tokens"] && endswith(expected["text"], join(Main.words[Main.generated.+1]))
end
