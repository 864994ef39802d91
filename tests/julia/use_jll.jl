# Uses the two JLLs beside a package that depends on them, and prints `true` for each thing that holds.
# Its argument is a library that needs a newer OpenMP than libtorch's own.
using Client, Torch_jll, TorchCAPI_jll, Libdl, LinearAlgebra
println(Client.AT_PRECOMPILE == Client.failures() == ((1, 1), "at_dim: self is null", "at_device: self is null"))
println(count(contains("libtorch_cpu"), dllist()) == count(contains("libgomp"), dllist()) == 1)
println(dlopen(ARGS[1], RTLD_NOW) != C_NULL)
J = Torch_jll
println(J.is_available() && J.variant == "cpu" && J.LIBPATH_list == [joinpath(J.artifact_dir, "lib")])
println(libdoeye_caml == J.libdoeye_caml_path == J.get_libdoeye_caml_path() && J.libtorch_handle != C_NULL)
println(isfile(libtorch) && basename(libtorch_cpu) == "libtorch_cpu.so" && startswith(J.LIBPATH[], J.artifact_dir))

const Handle = Ptr{Cvoid}
function square(matrix)
    tensor, product, n = Ref{Handle}(), Ref{Handle}(), size(matrix, 1)
    ccall((:at_tensor_of_data, libdoeye_caml), Cint, (Ref{Handle}, Ptr{Float64}, Ptr{Int64}, Cint, Cint, Cint), tensor, matrix, [n, n], 2, 8, 7)
    ccall((:atg_matmul, libdoeye_caml), Cint, (Ref{Handle}, Handle, Handle), product, tensor[], tensor[])
    result = similar(matrix)
    ccall((:at_copy_data, libdoeye_caml), Cint, (Handle, Ptr{Float64}, Int64, Cint), product[], result, n * n, 8)
    return result
end
agrees = fill(false, 16)
Threads.@threads for i in 1:16
    matrix = rand(200, 200) + 200I
    agrees[i] = square(matrix) ≈ matrix * matrix && matrix * inv(matrix) ≈ I
end
println(all(agrees) && Threads.nthreads() == 3)
