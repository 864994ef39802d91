@testset "$name" for name in ("minilm", "resnet18")
    model, inputs = load_model(model_file("$name.pt")), load_weights(model_file("$name-inputs.pt"))
    expected = load_weights(model_file("$name-expected.pt"))
    difference = maximum(abs.(no_grad(() -> model(inputs...)) - expected["output"]))[]
    @test difference <= 1e-5

    optimizer, target = ato_sgd(0.002, 0.0, 0.0, 0.0, false), expected["target"]
    ato_add_parameters(optimizer, values(parameters(model)))
    losses = map(1:5) do _
        ato_zero_grad(optimizer)
        loss = sum((model(inputs...) - target) .^ 2) ./ sum(target .^ 2)
        at_backward(loss, false, false)
        ato_step(optimizer)
        loss[]
    end
    @test all(isapprox.(losses, expected["losses"]; rtol=1e-4))
    @test last(losses) < 0.99first(losses)
    println("$name: outputs differ by $difference, and the losses $losses by $(maximum(abs.(losses - expected["losses"])))")
end
