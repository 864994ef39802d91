# A stand-in for Yggdrasil's CUDA helpers.
module CUDA

using BinaryBuilder

const augment = "augment_platform!(platform) = platform"

function required_dependencies(platform)
    platform["cuda"] == "none" && return []
    return [BuildDependency("CUDA_SDK_jll"), Dependency("CUDA_Runtime_jll")]
end

end
