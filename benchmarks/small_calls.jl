# julia small_calls.jl MODELS_FOLDER MEASURE NETWORK.pt2: prints the figure of one measure.
using LibTorchCApi

"The time of one step, with the collections that the steps cause."
function seconds(step, count = 100_000)
    step()
    return minimum(@elapsed(foreach(_ -> step(), 1:count)) for _ in 1:3) / count
end

const MATRIX, U, DU = Tensor(ones(Float32, 2, 2)), ones(Float32, 2), zeros(Float32, 2)

add() = seconds(() -> aten_add(MATRIX, MATRIX))
element() = seconds(() -> MATRIX[2, 1])

function copying(network = load_model(ARGS[3]))
    return seconds(() -> DU .= Array(no_grad(() -> network(Tensor(U)))))
end

function sharing(network = load_model(ARGS[3]))
    return seconds(() -> DU .= asarray(no_grad(() -> network(Tensor(U; copy = false)))))
end

"How much longer the work takes on 10,000 tensors than on 1,000."
function growth(work)
    few, many = map((1000, 10_000)) do count
        tensors = [Tensor(ones(Float32, 2); copy = false) for _ in 1:count]
        seconds(() -> work(tensors), 200_000 ÷ count)
    end
    return many / few
end

stacking() = growth(stack)
joining() = growth(tensors -> reduce(hcat, tensors))
alive() = growth(tensors -> foreach(tensor -> DU .= asarray(tensor), tensors))

println(getfield(Main, Symbol(ARGS[2]))())
