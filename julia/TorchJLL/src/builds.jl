# What the package offers. All of it is read when the package is compiled, as a system image has no
# package folder to read it from.

"Call what few loads need, in a way that keeps it from being compiled with the package."
rarely(@nospecialize(f), @nospecialize(arguments...)) = Base.invokelatest(f, arguments...)

# Julia 1.6 would compile each function anew for a vector of our own types, on every load.
list_of(type) = VERSION < v"1.9" ? Vector{Any} : Vector{type}

struct Library
    name::String
    stem::String
    artifact::String  # Empty if `jll`, or else the machine, has to supply it.
    open::Bool
    jll::String
    more::MoreOfLibrary
end
Library(row::AbstractDict) = Library(row["name"], stem_of(row["name"]), row["artifact"], row["open"],
                                     get(row, "jll", ""), MoreOfLibrary(row))
const LibraryList = list_of(Library)

struct Artifact
    name::String
    hash::Base.SHA1
    entry::Dict{String,Any}
end
const ArtifactList = list_of(Artifact)

struct Build
    triple::String
    platform::Platform
    variant::String
    glibc::VersionNumber
    glibcxx::VersionNumber
    libraries::LibraryList  # In load order.
    artifacts::ArtifactList
    operators::LibraryList     # The libraries to open after the wrapper.
    more::MoreOfBuild
end
const BuildList = list_of(Build)

# Likewise: as this module's own, it is interpreted.
Base.getproperty(value::Union{Library,Artifact,Build}, name::Symbol) =
    hasfield(typeof(value), name) ? getfield(value, name) : getfield(getfield(value, :more), name)

"A library's name with no folder or suffix. libtorch's own DLLs get the lib that they lack."
function stem_of(path::String)
    name = basename(path)
    dot = findfirst('.', name)
    stem = dot === nothing ? name : name[1:prevind(name, dot)]
    return startswith(stem, "lib") ? stem : "lib" * stem
end

const ARTIFACTS_TOML = joinpath(dirname(@__DIR__), "Artifacts.toml")
include_dependency(ARTIFACTS_TOML)
include_dependency("builds.toml")

function Artifact(name::String, platform::Platform)
    entries = get(Artifacts.load_artifacts_toml(ARTIFACTS_TOML), name, [])
    index = findfirst(entry -> tags(Artifacts.unpack_platform(entry, name, ARTIFACTS_TOML)) == tags(platform), entries)
    index === nothing && error("$ARTIFACTS_TOML has no $name for $platform. Run `torchart jll` again.")
    return Artifact(name, Base.SHA1(entries[index]["git-tree-sha1"]), entries[index])
end

operator_library(name, home) = Library(Dict("name" => name, "artifact" => home, "open" => true))

function Build(table::AbstractDict)
    platform = parse(Platform, table["triple"])
    libraries, operators, names = LibraryList(), LibraryList(), [ARTIFACT]
    for row in table["libraries"]
        library = Library(row)::Library
        push!(libraries, library)
        isempty(library.artifact) || library.artifact in names || push!(names, library.artifact)
    end
    home = haskey(table, "base_tree_hash") ? "Torch" : ARTIFACT
    for name in get(table, "operators", [])
        push!(operators, rarely(operator_library, name, home))
        home in names || push!(names, home)
    end
    return Build(table["triple"], platform, table["variant"], VersionNumber(table["glibc"]), VersionNumber(table["glibcxx"]),
                 libraries, Artifact[Artifact(name, platform) for name in names], operators, MoreOfBuild(table, platform))
end

# Through Base, as loading the TOML package would slow down every `using`.
const BUILDS = BuildList(map(Build, Base.parsed_toml(joinpath(@__DIR__, "builds.toml"))["builds"]))

function describe(build::Build)
    needs = build.glibc > v"0" ? ", glibc $(build.glibc.major).$(build.glibc.minor) or later" : ""
    return "  $(build.variant): $(build.triple)$needs$(describe(build.more))"
end

all_builds() = "There are:\n" * join(describe.(BUILDS), "\n")
