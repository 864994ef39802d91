# Prints the seconds of one small aten_add and of one t[i, j], with the collections that they cause.
using LibTorchCApi

function seconds(step, count = 1_000_000)
    step()
    return minimum(@elapsed(foreach(_ -> step(), 1:count)) for _ in 1:3) / count
end

const MATRIX = Tensor(ones(Float32, 4, 4))
println(seconds(() -> aten_add(MATRIX, MATRIX)), " ", seconds(() -> MATRIX[2, 3]))
