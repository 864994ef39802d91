@testset "AOTInductor" begin
    expected = load_weights(model_file("expected.pt"))
    model, x, y, wanted = load_model(model_file("nested.pt2")), expected["x"], expected["y"], expected["nested"]
    call(x) = model(x, Dict("b" => y .+ 1, "a" => y); shift=y[1, :])
    for output in (call(x), call(Tensor(Array(x); copy=false)))
        product, (total,) = output["größe"]
        @test close_to(output["sum"], wanted["sum"]) && close_to(product, wanted["größe"][1]) && close_to(total, wanted["größe"][2][1])
    end
    @test occursin("compiled for", message(() -> call(x[1:2, :])))
    @test_throws TorchError call(Float64.(x))
    @test_throws ArgumentError model(x)
    @test_throws ArgumentError deepcopy(model)
    @test_throws ArgumentError serialize(IOBuffer(), model)
    @test occursin("TorchScript", message(() -> train!(model)))
end
