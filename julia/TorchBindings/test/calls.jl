# The call path, and the package's manners.

@testset "keywords" begin
    t, image, kernel = Tensor(M), aten_ones([1, 1, 3, 3]), aten_ones([1, 1, 3, 3])
    @test aten_softmax(t; dim = 1) == aten_softmax(t, 1)
    @test size(aten_conv2d(image, kernel; padding = 1)) == (1, 1, 3, 3)
    @test aten_sum(t; dim = 1, keepdim = true) == sum(M; dims = 2)
    @test aten_max(t; dim = 0)[1] == [4, 5, 6] && aten_cat([t, t]; dim = 1) == [M M]
    @test occursin("given twice", message(() -> aten_softmax_int(t, 1; dim = 1)))
    @test occursin("no keyword axis", message(() -> aten_tanh(t; axis = 1)))
    @test (@inferred aten_add(t, t; alpha = 2)) == 3M
end

docstring(name) = only(values(Docs.meta(T.Calls)[Docs.Binding(T, name)].docs)).text[1]

@testset "every function shows its arguments, and has code for them" begin
    functions = filter(name -> getfield(T, name) isa T.Calls._Function, names(T))
    @test length(functions) > 4000
    @test all(name -> occursin("    $name", docstring(name)), functions)
    @test occursin("ato_adam(learning_rate, beta1, beta2, weight_decay", docstring(:ato_adam))
    signatures = filter(
        each -> !("overloads" in each.traits),
        T.Calls._Signature.(keys(T.Calls._ROW_NUMBERS)),
    )
    @test all(each -> T.Calls._call_code(each, Dict{Symbol, Any}()) isa Expr, signatures)
end

@testset "a freed handle is never None" begin
    x, bias = Tensor(M), Tensor([1.0, 2.0])
    at_free(bias)
    @test occursin("freed", message(() -> aten_linear(x, x, bias)))
    @test occursin("freed", message(() -> aten_index_Tensor(x, [bias, nothing])))
end

@testset "the gradient mode is restored for other callers of the wrapper" begin
    weight, result = T.requires_grad!(Tensor(M)), Ref{Ptr{Cvoid}}()
    for fail in (() -> aten_add_Tensor(weight, "1"), () -> aten_mm(weight, weight))
        @test message(() -> no_grad(fail)) != "it did not fail"
        address = T.Calls._entry_point(T.Calls._ROW_NUMBERS[:aten_tanh])
        ccall(address, Cint, (Ref{Ptr{Cvoid}}, Ptr{Cvoid}), result, weight)
        @test at_requires_grad(Tensor(result[])) == 1
    end
end

@testset "a warning goes through the logger, once" begin
    @test_logs (:warn, r"degrees of freedom|not a leaf") for _ in 1:5
        atg_grad(T.requires_grad!(Tensor(M)) .* 2)
    end
end

"Run `f` on each thread in turn."
function on_each_thread(f)
    results = Vector{Any}(undef, Threads.nthreads())
    Threads.@threads :static for i in eachindex(results)
        results[i] = f()
    end
    return results
end

isdefined(T, :at_set_num_threads) &&
    @testset "a thread count holds for all threads" begin
        before = at_get_num_threads()
        on_each_thread(() -> aten_tanh(aten_ones([10^6])))
        at_set_num_threads(before + 1)
        @test all(==(before + 1), on_each_thread(at_get_num_threads))
        at_set_num_threads(before)
    end

Threads.nthreads() > 1 &&
    @testset "a long call holds up no collection" begin
        matrix, phase = aten_ones([600, 600]; dtype = Int64), Threads.Atomic{Int}(0)
        factors = fill(matrix, 12)
        aten_linalg_multi_dot(factors[1:2]), GC.gc()
        seconds, waited = Ref(0.0), Ref(0.0)
        Threads.@threads :static for i in 1:Threads.nthreads()
            if i == 2
                phase[] = 1
                seconds[] = @elapsed aten_linalg_multi_dot(factors)
            elseif i == 1
                while phase[] == 0
                    GC.safepoint()
                end
                Libc.systemsleep(0.02)
                waited[] = @elapsed GC.gc(false)
            end
        end
        @test waited[] < seconds[] / 2
    end

@testset "a training loop causes no full collection as a rule" begin
    weight = T.requires_grad!(aten_ones([3_000_000]))
    function step()
        x = weight
        for _ in 1:37
            x = aten_tanh(x)
        end
        T.backward!(sum(x))
    end
    foreach(_ -> step(), 1:3)
    before = Base.gc_num().full_sweep
    foreach(_ -> step(), 1:12)
    @test Base.gc_num().full_sweep - before <= 2
end

@testset "no ambiguities and no piracy" begin
    @test Test.detect_ambiguities(T; recursive = true) == []
    is_ours(type::UnionAll) = is_ours(type.body)
    is_ours(type::TypeVar) = is_ours(type.ub)
    is_ours(type::Union) = is_ours(type.a) && is_ours(type.b)
    is_ours(type::DataType) = Base.moduleroot(parentmodule(type)) === T ||
        any(is_ours, type.parameters)
    is_ours(_) = false
    ours = Method[]
    for owner in (
            Base,
            Core,
            Broadcast,
            Iterators,
            T.Arrays.LinearAlgebra,
            T.Arrays.Serialization,
        ), name in names(owner; all = true)
        (isdefined(owner, name) && !Base.isdeprecated(owner, name)) || continue
        f = getfield(owner, name)
        f isa Union{Function, Type} &&
            f !== Union{} &&
            f !== Vararg &&
            append!(ours, filter(m -> Base.moduleroot(m.module) === T, collect(methods(f))))
    end
    @test length(ours) > 300
    @test filter(method -> !is_ours(method.sig), ours) == []
    @test !any(name -> Base.isexported(T, name), T._PUBLIC)
end

@testset "a tensor keeps an array whose finalizer would free the memory" begin
    is_finalized = Ref(false)
    @noinline sharing() = Tensor(finalizer(_ -> is_finalized[] = true, ones(3)); copy = false)
    tensor = sharing()
    GC.gc()
    @test !is_finalized[] && tensor == ones(3)
end
