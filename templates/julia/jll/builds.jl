struct Library
    name::String
    artifact::String  # Empty if the machine has to supply it.
    open::Bool
end

struct Build
    triple::String
    variant::String
    cuda::Union{VersionNumber,Nothing}
    glibc::VersionNumber
    glibcxx::VersionNumber
    gpu_architectures::Vector{String}
    libraries::Vector{Library}  # In load order.
end

function Build(table::AbstractDict)
    tag = get(tags(parse(Platform, table["triple"])), "cuda", "none")
    libraries = [Library(row["name"], row["artifact"], row["open"]) for row in table["libraries"]]
    return Build(table["triple"], table["variant"], tag == "none" ? nothing : VersionNumber(tag),
                 VersionNumber(table["glibc"]), VersionNumber(table["glibcxx"]),
                 table["gpu_architectures"], libraries)
end

include_dependency("builds.toml")
const BUILDS = map(Build, TOML.parsefile(joinpath(@__DIR__, "builds.toml"))["builds"])

function describe(build::Build)
    needs = build.glibc > v"0" ? ", glibc $(build.glibc.major).$(build.glibc.minor) or later" : ""
    gpus = isempty(build.gpu_architectures) ? "" : ", for " * join(build.gpu_architectures, " ")
    return "  $(build.variant): $(build.triple)$needs$gpus"
end
