# julia bindings.jl MODELS_FOLDER MEASURE [ARGUMENT]: prints the figures of one measure.
using LibTorchCApi
cd(ARGS[1])

resident() = 1024 * parse(Int, match(r"VmRSS:\s*(\d+)", read("/proc/self/status", String))[1])

"The seconds that the steps take, and the most megabytes that the process grows by meanwhile."
function loop(step, count)
    start, most, seconds = resident(), 0, 0.0
    foreach(_ -> step(), 1:3)
    for _ in 1:count
        seconds += @elapsed step()
        most = max(most, resident())
    end
    return seconds, (most - start) / 1e6
end

function tanh_loop(way)
    x = Ref(aten_ones([1_000_000]))
    return loop(10_000) do
        earlier, x[] = x[], aten_tanh(x[])
        way == "by hand" && at_free(earlier)
    end
end

function transformer_loop(way)
    model, inputs = load_model("minilm.pt2"), load_weights("minilm-inputs.pt")
    batch = map(input -> aten_repeat(input, [4, 1]), inputs)
    return loop(300) do
        output = model(batch...)
        way == "by hand" && at_free(output)
    end
end

"The time of each direction against that of `copy`, each in a loop of its own, with the collections that it causes."
function copying(shape)
    array = rand(Float32, parse.(Int, split(shape, "x"))...)
    tensor = Tensor(array)
    seconds(f) = (GC.gc(); minimum(@elapsed(foreach(_ -> f(), 1:2_000_000_000÷sizeof(array))) for _ in 1:3))
    plain, to_tensor, to_array = map(seconds, (() -> copy(array), () -> Tensor(array), () -> Array(tensor)))
    return to_tensor / plain, to_array / plain
end

println(join(getfield(Main, Symbol(ARGS[2]))(ARGS[3]), " "))
