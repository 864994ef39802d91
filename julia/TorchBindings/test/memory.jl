"The most that libtorch holds during a loop, over what it held at the start, in MB."
function peak(step, count)
    GC.gc()
    start = torchart_memory_in_use(false)
    return maximum(_ -> (step(); torchart_memory_in_use(false) - start), 1:count) / 1e6
end

@testset "the collector feels libtorch's memory" begin
    x = Ref(aten_ones([1_000_000]))
    @test 4 <= peak(() -> x[] = aten_tanh(x[]), 500) < 450
    # Only the graph holds the large tensors.
    weight = aten_requires_grad_(aten_ones([1_000_000]))
    graph() = (y = aten_tanh(weight); total = aten_sum(y); at_free(y); total)
    @test 4 <= peak(graph, 500) < 450
    @test growth(() -> Tensor(ones(Float32, 1_000_000); copy=false), 500) < 700e6
end

@testset "no_grad" begin
    weight = aten_requires_grad_(Tensor(M))
    records() = at_requires_grad(aten_tanh(weight)) == 1
    often() = unique([(yield(); records()) for _ in 1:200])
    tasks = [Threads.@spawn(isodd(i) ? no_grad(often) : often()) for i in 1:8]
    @test fetch.(tasks) == [[iseven(i)] for i in 1:8]
    @test no_grad(() -> fetch(Threads.@spawn records())) == (VERSION < v"1.11")
    @test_throws TorchError no_grad(() -> aten_mm(weight, weight))
    @test records()
    at_grad_set_enabled(false)
    @test !records() && !no_grad(records) && !records()
    at_grad_set_enabled(true)
end
