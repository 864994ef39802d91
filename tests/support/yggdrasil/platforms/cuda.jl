# A stand-in for Yggdrasil's CUDA helpers.
module CUDA

using BinaryBuilder

const augment = "augment_platform!(platform) = platform"

const cuda_full_versions = [v"11.8.0", v"12.6.3", v"12.8.1", v"12.9.1", v"13.0.2", v"13.2.1", v"13.3.1"]

function required_dependencies(platform)
    tag = get(BinaryBuilder.tags(platform), "cuda", "none")
    tag == "none" && return BinaryBuilder.AbstractDependency[]
    BinaryBuilder.demand(VersionNumber(tag) in Base.thisminor.(cuda_full_versions), "CUDA $tag has a toolkit")
    return [BuildDependency("CUDA_SDK_jll"), RuntimeDependency("CUDA_Runtime_jll")]
end

end
