# Looks for CUDA.jl's JLLs where Torch_jll will, which is in every environment of the load path.
# Prints the cuda tag that CUDA_Runtime_jll has chosen, such as 13.3 or none, if there is that package.
id = Base.PkgId(Base.UUID("76a88914-d11a-5bdc-97e0-2f5a05c973a2"), "CUDA_Runtime_jll")
Base.locate_package(id) === nothing || println("\ntoolkit ", Base.BinaryPlatforms.tags(Base.require(id).host_platform)["cuda"])
