# Prints the seconds of `using`, and then those of the first tensor, product and display.
const LOADING = @elapsed @eval using LibTorchCApi
const ARRAY = rand(Float32, 2, 2)
const FIRST_USE = @elapsed @eval display(Tensor(ARRAY) * Tensor(ARRAY))
println("\n", LOADING, " ", FIRST_USE)
