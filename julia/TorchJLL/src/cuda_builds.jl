# What a build for CUDA has beyond any other. Its fields read as those of a Library or a Build.

struct MoreOfLibrary
    is_nvidias::Bool
    # The library of NVIDIA's that opens it as a piece of itself, if one does.
    part_of::String
end
MoreOfLibrary(row::AbstractDict) = MoreOfLibrary(get(row, "nvidia", false), get(row, "part_of", ""))

struct MoreOfBuild
    cuda::Union{VersionNumber, Nothing}
    gpu_architectures::Vector{String}
    # The one that libtorch was built with, or 0.
    cudnn::VersionNumber
end

function MoreOfBuild(table::AbstractDict, platform::Platform)
    tag = get(tags(platform), "cuda", "none")
    return MoreOfBuild(
        tag == "none" ? nothing : VersionNumber(tag),
        get(table, "gpu_architectures", String[]),
        VersionNumber(get(table, "cudnn", "0")),
    )
end

precedence(more::MoreOfBuild) = something(more.cuda, v"0")

function describe(more::MoreOfBuild)
    return isempty(more.gpu_architectures) ? "" : ", for " * join(more.gpu_architectures, " ")
end
