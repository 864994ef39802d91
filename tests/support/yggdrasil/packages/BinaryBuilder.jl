# A stand-in that enforces the documented rules of BinaryBuilder's constructors, and builds nothing.
# Each call of build_tarballs is printed as one table of a TOML array.
module BinaryBuilder

using Base.BinaryPlatforms: Platform, triplet
using TOML

export Platform, triplet, ArchiveSource, FileSource, DirectorySource, LibraryProduct, Dependency,
       BuildDependency, build_tarballs

demand(holds, rule) = holds || error("BinaryBuilder would refuse this: $rule")

struct Source
    fields::Dict{String,Any}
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

struct AnyDependency
    name::String
end

function Dependency(name::String)
    demand(endswith(name, "_jll"), "$name is a JLL")
    return AnyDependency(name)
end

const BuildDependency = Dependency

# Unlike the real one, it takes no keyword that it does not know.
function build_tarballs(flags::Vector{String}, name::String, version::VersionNumber, sources::Vector{Source},
                        script::String, platforms::Vector{Platform}, products::Vector{LibraryProduct},
                        dependencies::Vector{AnyDependency}; julia_compat::String="1.0",
                        preferred_gcc_version::VersionNumber, dont_dlopen::Bool=false,
                        augment_platform_block::String="", lazy_artifacts::Bool=false)
    demand(Base.isidentifier(name), "the name is an identifier")
    demand(isempty(version.prerelease) && isempty(version.build), "the version is plain X.Y.Z")
    demand(all(startswith("--"), flags), "a triple in ARGS would replace the platforms")
    demand(isempty(augment_platform_block) || VersionNumber(julia_compat) >= v"1.6", "augmentation needs Julia 1.6")
    demand(preferred_gcc_version.major <= 10 || VersionNumber(julia_compat) > v"1.6", "Julia 1.6 allows GCC 10 at most")
    call = Dict("flags" => flags, "name" => name, "version" => string(version), "script" => script,
                "sources" => [source.fields for source in sources], "triple" => triplet(only(platforms)),
                "products" => [product.name for product in products], "gcc" => preferred_gcc_version.major,
                "dependencies" => [dependency.name for dependency in dependencies],
                "augmented" => !isempty(augment_platform_block), "lazy" => lazy_artifacts, "dont_dlopen" => dont_dlopen)
    TOML.print(Dict("call" => [call]))
end

end
