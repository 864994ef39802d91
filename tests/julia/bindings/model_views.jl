# Models, given views that strides cannot express.

@testset "$name writes through a view" for name in ("changing.pt", "changing.pt2")
    model, t = load_model(model_file(name)), Tensor(Float32.(M))
    flat = vec(t)
    rest, _ = model(flat, aten_ones([6]))
    @test t == M .+ 1
    rest .= 0
    @test t == [2 0 0; 0 0 0]
    @test last(model(flat, flat)) == [6, 2, 2, 2, 2, 2] == 2flat
    @test occursin("two of its inputs share", message(() -> model(flat, aten_view(t, [6]))))
end

@testset "the C interface reads a view, and keeps none" begin
    t = Tensor(Float32.(M))
    @test occursin("a copy", message(() -> ati_tensor(vec(t))))
    layer = load_model(model_file("affine.pt"))
    @test atm_forward(layer, [view(Tensor(ones(2, 2)), [1, 4])]) == [13, 27]
end

@testset "a view follows a converted $name, or throws" for name in ("linear.pt2", "net.pt")
    model = load_model(model_file(name))
    weight = first(filter(each -> size(each, 2) == 4, collect(values(parameters(model)))))
    flat, row = vec(weight), view(weight, 1, :)
    to!(model, Float64)
    no_grad(() -> weight .= 3)
    @test eltype(flat) == Float64 && all(flat .== 3)
    @test occursin("moved or converted", message(() -> row .+ 1))
end
