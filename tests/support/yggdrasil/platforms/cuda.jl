# A stand-in for Yggdrasil's CUDA helpers.
module CUDA

using BinaryBuilder

const augment = "augment_platform!(platform) = platform"

const TOOLKITS = split("10.2 11.4 11.5 11.6 11.7 11.8 12.0 12.1 12.2 12.3 12.4 12.5 12.6 12.8 12.9 13.0 13.1 13.2 13.3")

function required_dependencies(platform)
    tag = get(BinaryBuilder.tags(platform), "cuda", "none")
    tag == "none" && return BinaryBuilder.AbstractDependency[]
    BinaryBuilder.demand(tag in TOOLKITS, "CUDA $tag has a toolkit")
    return [BuildDependency("CUDA_SDK_jll"), RuntimeDependency("CUDA_Runtime_jll")]
end

end
