# A stand-in that enforces the documented rules of BinaryBuilder's constructors, and builds nothing.
# Each call of build_tarballs is printed as one table of a TOML array.
module BinaryBuilder

using Base.BinaryPlatforms: Platform, arch, platforms_match, select_platform, tags, triplet
using Pkg, TOML

export Platform, triplet, ArchiveSource, FileSource, DirectorySource, GitSource, LibraryProduct, Dependency,
       RuntimeDependency, BuildDependency, build_tarballs

demand(holds, rule) = holds || error("BinaryBuilder would refuse this: $rule")

struct Source
    fields::Dict{String,Any}
end

const AbstractSource = Source

function GitSource(url::String, commit::String)
    demand(occursin(r"^[0-9a-f]{40}$", commit), "a commit is 40 hex digits")
    return Source(Dict("kind" => "git", "url" => url, "commit" => commit))
end

function remote(kind, url, sha256, fields...)
    demand(occursin(r"^[0-9a-f]{64}$", sha256), "a SHA-256 is 64 hex digits")
    demand(!occursin(r"github\.com/.*/archive/", url), "GitHub's generated archives are not stable")
    return Source(Dict("kind" => kind, "url" => url, "sha256" => sha256, fields...))
end

function ArchiveSource(url::String, sha256::String; unpack_target::String="")
    demand(occursin(r"\.(zip|conda|tar(\.\w+)?|tgz)$", url), "an archive's type is its URL's ending")
    return remote("archive", url, sha256, "target" => unpack_target)
end

FileSource(url::String, sha256::String; filename::String=basename(url)) = remote("file", url, sha256, "target" => filename)

function DirectorySource(path::String; target::String="", follow_symlinks::Bool=false)
    demand(isdir(path), "$path is a folder")
    return Source(Dict("kind" => "folder", "path" => abspath(path), "target" => target))
end

struct LibraryProduct
    name::String

    function LibraryProduct(name::String, variable::Symbol; dont_dlopen::Bool=false)
        demand(occursin(r"^lib[^.]+$", name), "a library's name has lib and no extension")
        demand(!isdefined(Base, variable), "$variable is not a name of Base")
        demand(!dont_dlopen, "the JLL has to open $name for its bare name to work")
        return new(name)
    end
end

LibraryProduct(names::Vector{String}, variable::Symbol) = LibraryProduct(first(names), variable)

abstract type AbstractDependency end

struct Dependency <: AbstractDependency
    name::String
    compat::String
    platforms::Union{Vector{Platform},Nothing}

    function Dependency(name::String, build_version=nothing; compat::String="", platforms=nothing)
        demand(endswith(name, "_jll"), "$name is a JLL")
        fits = build_version === nothing || build_version in Pkg.Types.semver_spec(compat)
        Pkg.Types.semver_spec(isempty(compat) ? "1" : compat)
        demand(!occursin('>', compat), "no recipe has an open bound")
        demand(fits, "the version of $name to build against meets its bound")
        return new(name, compat, platforms)
    end
end

# The real package's Project.toml gets no bound from either of these.
struct RuntimeDependency <: AbstractDependency
    name::String
end

struct BuildDependency <: AbstractDependency
    name::String
end

function check_platform(platform::Platform, is_augmented::Bool)
    tag = get(tags(platform), "cuda", nothing)
    demand(tag === nothing || is_augmented, "a cuda tag needs CUDA.augment")
    demand(tag === nothing || Sys.islinux(platform), "only Linux has CUDA builds")
    has_kinds = arch(platform) == "aarch64" && !(tag in (nothing, "none")) && VersionNumber(tag) < v"13"
    demand(haskey(tags(platform), "cuda_platform") == has_kinds, "cuda_platform is for ARM before CUDA 13")
end

# Unlike the real one, it takes no keyword that it does not know.
function build_tarballs(flags::Vector{String}, name::String, version::VersionNumber, sources::Vector{Source},
                        script::String, platforms::Vector{Platform}, products::Vector{LibraryProduct},
                        dependencies::Vector{<:AbstractDependency}; julia_compat::String="1.0",
                        preferred_gcc_version::VersionNumber, dont_dlopen::Bool=false, compression_format::String="gzip",
                        augment_platform_block::String="", lazy_artifacts::Bool=false)
    demand(Base.isidentifier(name), "the name is an identifier")
    demand(isempty(version.prerelease) && isempty(version.build), "the version is plain X.Y.Z")
    demand(all(startswith("--"), flags), "a triple in ARGS would replace the platforms")
    demand(isempty(augment_platform_block) || VersionNumber(julia_compat) >= v"1.6", "augmentation needs Julia 1.6")
    demand(preferred_gcc_version.major <= 10 || VersionNumber(julia_compat) > v"1.6", "Julia 1.6 allows GCC 10 at most")
    demand(compression_format in ("gzip", "xz", "bzip2"), "it knows the compression format")
    demand(compression_format == "gzip" || VersionNumber(julia_compat) >= v"1.6", "only gzip suits a Julia before 1.6")
    check_platform(only(platforms), !isempty(augment_platform_block))
    bounded = filter(dependency -> dependency isa Dependency, dependencies)
    applies(each) = each.platforms === nothing || any(p -> platforms_match(p, only(platforms)), each.platforms)
    # As the real one fills its sandbox from a dependency's Artifacts.toml.
    platform = only(platforms)
    function tagged(tag)
        other = Platform(arch(platform), "linux"; cuda=tag)
        haskey(tags(platform), "cuda_platform") && (other["cuda_platform"] = "sbsa")
        return other => tag
    end
    offers = (["12.0", "13.0"], ["12.0", "12.6", "12.9", "13.0", "13.3"])
    sandbox = String[tag for each in offers for tag in [select_platform(Dict(tagged.(each)), platform)] if tag !== nothing]
    call = Dict("julia" => julia_compat, "sandbox" => sandbox,
                "flags" => flags, "name" => name, "version" => string(version), "script" => script,
                "sources" => [source.fields for source in sources], "triple" => triplet(only(platforms)),
                "products" => [product.name for product in products], "gcc" => preferred_gcc_version.major,
                "project" => Dict(each.name => each.compat for each in bounded),
                "loads" => [each.name for each in filter(applies, bounded)],
                "others" => Dict(each.name => string(nameof(typeof(each))) for each in setdiff(dependencies, bounded)),
                "augmented" => !isempty(augment_platform_block), "lazy" => lazy_artifacts, "dont_dlopen" => dont_dlopen,
                "compression" => compression_format)
    TOML.print(Dict("call" => [call]))
end

end
