@testset "AOTInductor" begin
    expected = load_weights(model_file("expected.pt"))
    model, x, y = load_model(model_file("nested.pt2")), expected["x"], expected["y"]
    call(x, count=size(x, 1)) = model(x, Dict("b" => y[1:count, :] .+ 1, "a" => y[1:count, :]); shift=y[1, :])
    for (count, wanted) in zip((6, 1, 0), expected["nested"]), rows in (x[1:count, :], Tensor(Array(x)[1:count, :]; copy=false))
        output = call(rows)
        product, (total,) = output["größe"]
        @test close_to(output["sum"], wanted["sum"]) && close_to(product, wanted["größe"][1]) && close_to(total, wanted["größe"][2][1])
    end
    many = aten_ones([51, 2])
    for wrong in (() -> call(x[:, 1:3]), () -> call(x[1:2, :], 3), () -> call(x[:, 1]),
        () -> model(aten_ones([51, 4]), (a=many, b=many); shift=y[1, :]))
        @test occursin("compiled for", message(wrong))
    end
    @test !haskey(ENV, "AOTI_RUNTIME_CHECK_INPUTS") && occursin("Float", repr("text/plain", model))
    @test_throws TorchError call(Float64.(x))
    @test_throws ArgumentError model(x)
    @test_throws ArgumentError deepcopy(model)
    @test_throws ArgumentError serialize(IOBuffer(), model)
    @test occursin("TorchScript", message(() -> train!(model)))
end
