# julia models.jl MODELS_FOLDER MEASURE NAME: prints one measure, and the most bytes that the process held.
using LibTorchCApi
using LibTorchCApi: AdamW, backward!, save_weights, step!, zero_grad!
cd(ARGS[1])

peak() = 1024 * parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])

function median_time(work, count)
    times = sort([@elapsed(work()) for _ in 1:count][(count ÷ 5 + 1):end])
    return times[(end + 1) ÷ 2]
end

function call(name)
    model, inputs = load_model("$name.pt2"), load_weights("$name-inputs.pt")
    return no_grad() do
        given = name == "distilgpt2" ? (inputs[1][:, 1:1], model(inputs...)[2]) : inputs
        median_time(() -> model(given...), 100)
    end
end

function training(name)
    model, inputs = load_model("$name.pt2"), load_weights("$name-inputs.pt")
    optimizer = AdamW(model; lr = 1.0e-6)
    return median_time(25) do
        zero_grad!(optimizer)
        backward!(sum(model(inputs...)))
        step!(optimizer)
    end
end

loading(name) = @elapsed load_model("$name.pt2")

"Write MiniLM's weights, once and ten times over, and a tiny file, in both formats."
function write_weights(folder)
    weights = parameters(load_model("minilm.pt2"))
    for times in (1, 10), ending in ("pt", "safetensors")
        copies = Dict("$i.$name" => deepcopy(each) for (name, each) in weights for i in 1:times)
        save_weights(joinpath(folder, "$times.$ending"), copies)
        save_weights(joinpath(folder, "tiny.$ending"), Dict("w" => aten_ones([2, 2])))
    end
    return 0
end

"How much the process grows, over the file's size. The tiny file has Julia compile first."
function weights(path)
    load_weights(joinpath(dirname(path), "tiny" * last(splitext(path))))
    before = peak()
    load_weights(path)
    return (peak() - before) / filesize(path)
end

println(getfield(Main, Symbol(ARGS[2]))(ARGS[3]), " ", peak())
