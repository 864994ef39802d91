# The names that JLLWrappers gives a JLL.
const PATH, LIBPATH = Ref(""), Ref("")
const PATH_list, LIBPATH_list = String[], String[]
artifact_dir = ""
best_wrapper = nothing
host_platform = nothing

"The variant in use, such as \"cpu\" or \"cu130\"; `nothing` if there is none."
variant = nothing

is_available() = variant !== nothing
find_artifact_dir() = artifact_dir
eager_mode() = nothing

for product in PRODUCTS
    path, handle = Symbol(product, :_path), Symbol(product, :_handle)
    @eval begin
        export $product
        $product = $path = ""
        $handle = C_NULL
        $(Symbol(:get_, path))() = $path::String
    end
end

@eval function set_products(paths, handles)
    $((:(global $p = paths[$i]; global $(Symbol(p, :_path)) = paths[$i]; global $(Symbol(p, :_handle)) = handles[$i])
       for (i, p) in enumerate(PRODUCTS))...)
end

const FLAGS = RTLD_LAZY | RTLD_DEEPBIND
const LIBRARY_FOLDER = Sys.iswindows() ? "bin" : "lib"

# Newer Julias reuse compiled code after its depot has moved; 1.6 may not know the path yet.
package_folder() = dirname(dirname(something(pathof(@__MODULE__), @__FILE__)))
override_folder() = joinpath(package_folder(), "override")

"Copy the artifact into `override/` of this developed package, where it takes the artifact's place."
function dev_jll()
    is_installed = any(depot -> startswith(package_folder(), joinpath(depot, "packages")), DEPOT_PATH)
    is_installed && error("Run `Pkg.develop(\"$NAME\")` and restart Julia first.")
    isdir(override_folder()) || chmod(cp(artifact_dir, override_folder()), 0o755; recursive=true)
    return override_folder()
end

function install(name, build::Build)
    name == ARTIFACT && isdir(override_folder()) && return override_folder()
    toml = joinpath(package_folder(), "Artifacts.toml")
    entries = Artifacts.load_artifacts_toml(toml; pkg_uuid=UUID)[name]
    wanted = tags(parse(Platform, build.triple))
    entry = only(filter(entry -> tags(Artifacts.unpack_platform(entry, name, toml)) == wanted, entries))
    hash = Base.SHA1(entry["git-tree-sha1"])
    return artifact_exists(hash) ? artifact_path(hash) : LazyArtifacts.ensure_artifact_installed(name, entry, toml)
end

function host_folders()
    roots = [preference("cuda_path"); [get(ENV, name, nothing) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")]; "/usr/local/cuda"]
    target = "targets/$(Sys.ARCH === :aarch64 ? "sbsa" : Sys.ARCH)-linux/lib"
    folders = String[]
    for root in filter(root -> root isa AbstractString && isdir(root), roots)
        append!(folders, joinpath.(root, ["", "lib64", "lib", target, "extras/CUPTI/lib64"]))
        # The folder nvidia/ of a Python environment.
        append!(folders, joinpath.(readdir(root; join=true), "lib"))
    end
    return filter(isdir, folders)
end

"Open what the machine has to supply, before anything is downloaded. Returns what is missing."
function open_host_libraries(build::Build)
    names = [library.name for library in build.libraries if library.open && isempty(library.artifact)]
    folders = isempty(names) ? String[] : host_folders()
    return filter(names) do name
        places = [filter(isfile, joinpath.(folders, name)); name]
        !any(place -> dlopen(place, FLAGS; throw_error=false) !== nothing, places)
    end
end

function open_library(path, build::Build)
    try
        return dlopen(path, FLAGS)
    catch failure
        message = sprint(showerror, failure)
        advice = occursin("GLIBCXX", message) ?
                 "It needs a libstdc++ with GLIBCXX_$(build.glibcxx), which a newer Julia brings." :
                 "To use another build, set the preference `variant`. There are:\n" * join(describe.(BUILDS), "\n")
        error("$NAME cannot load its $(build.variant) build: $message\n$advice")
    end
end

function load(build::Build)
    shipped = filter(library -> !isempty(library.artifact), build.libraries)
    folders = Dict(name => install(name, build) for name in unique(library.artifact for library in shipped))
    # libtorch's own DLLs have no lib in their names.
    stem(library) = "lib" * replace(first(split(library.name, '.')), r"^lib" => "")
    path(library) = something(preference("$(stem(library))_path"), joinpath(folders[library.artifact], LIBRARY_FOLDER, library.name))
    for library in shipped
        library.open && open_library(path(library), build)
    end
    # Before 1.5 there was no libtorch_cpu.
    paths = [join(path(l) for l in shipped if stem(l) == string(product)) for product in PRODUCTS]
    set_products(paths, [isempty(path) ? C_NULL : open_library(path, build) for path in paths])
    # Where the loader does not know an open library by its bare name, Julia has to look for it.
    if dlopen(string(first(PRODUCTS)), FLAGS; throw_error=false) === nothing
        push!(DL_LOAD_PATH, dirname(first(paths)))
    end

    append!(empty!(LIBPATH_list), unique(dirname.(path.(shipped))))
    LIBPATH[] = join([LIBPATH_list; joinpath(Sys.BINDIR, Base.PRIVATE_LIBDIR)], Sys.iswindows() ? ';' : ':')
    global artifact_dir = folders[ARTIFACT]
    global host_platform = parse(Platform, build.triple)
    global best_wrapper = @__FILE__
    global variant = build.variant
    return nothing
end

function __init__()
    builds, reason = candidates()
    for build in builds
        absent = open_host_libraries(build)
        isempty(absent) && return load(build)
        reason = "the $(build.variant) build needs $(join(absent, ", ")), which this machine lacks. " *
                 "Set CUDA_HOME, or the preference `cuda_path`, to where they are"
        build === last(builds) || @warn "$NAME passes over a build: $reason."
    end
    @warn "$NAME has no build to load: $reason. There are:\n" * join(describe.(BUILDS), "\n")
end
