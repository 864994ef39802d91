# Prints the cuda tag that the project's CUDA_Runtime_jll has chosen, such as 13.3 or none.
runtime = Base.require(Base.PkgId(Base.UUID("76a88914-d11a-5bdc-97e0-2f5a05c973a2"), "CUDA_Runtime_jll"))
println("\n", Base.BinaryPlatforms.tags(runtime.host_platform)["cuda"])
