# Uses a JLL beside a package that depends on it, and prints `true` for each thing that holds.
using Dependent, Torch_jll, LinearAlgebra
println(Dependent.AT_PRECOMPILE == Dependent.failure() == (1, "at_dim: self is null"))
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
