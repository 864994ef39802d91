# The names that JLLWrappers gives a JLL.
const PATH, LIBPATH = Ref(""), Ref("")
const PATH_list, LIBPATH_list = String[], String[]
artifact_dir = ""
best_wrapper = nothing
host_platform = nothing

"The variant in use, such as \"cpu\"; `nothing` if there is none."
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

@eval function set_product(stem::String, path::String, handle::Ptr{Cvoid})
    $((:(if stem == $(string(p))
             global $p = path
             global $(Symbol(p, :_path)) = path
             global $(Symbol(p, :_handle)) = handle
         end) for p in PRODUCTS)...)
    return nothing
end

"Copy the artifact into `override/` of this developed package, where it takes the artifact's place."
function dev_jll()
    is_in_depot = any(depot -> startswith(package_folder(), joinpath(depot, "packages")), DEPOT_PATH)
    is_in_depot && error("Run `Pkg.develop(\"$NAME\")` and restart Julia first.")
    isdir(override_folder()) || chmod(cp(artifact_dir, override_folder()), 0o755; recursive=true)
    return override_folder()
end

const LIBRARY_FOLDER = Sys.iswindows() ? "bin" : "lib"

function shipped_path(library::Library, build::Build)
    for artifact in build.artifacts
        artifact.name == library.artifact && return joinpath(folder_of(artifact)::String, LIBRARY_FOLDER, library.name)
    end
    error("$NAME has no artifact for $(library.name).")
end

preferred_path(library::Library) = preference(library.stem * "_path", (UUID,))

function open_library(path::String, build::Build, flags::UInt32=FLAGS)
    try
        return dlopen(path, flags)::Ptr{Cvoid}
    catch failure
        rarely(explain_failure, failure, build)::Union{}
    end
end

function explain_failure(failure, build::Build)
    message = sprint(showerror, failure)
    advice = occursin("GLIBCXX", message) ?
             "It needs a libstdc++ with GLIBCXX_$(build.glibcxx), which a newer Julia brings." :
             something(advice_on(message, build), "To use another build, set the preference `variant`. " * all_builds())
    error("$NAME cannot load its $(build.variant) build: $message\n$advice")
end

"Open the wrapper, and make `build` the one in use. `folders` are those of the libraries that it needs."
function open_wrapper(build::Build, folders::Vector{String})
    library = last(build.libraries)
    preferred = preferred_path(library)
    path = preferred === nothing ? shipped_path(library, build) : preferred
    # A symbol that this libtorch lacks is an error now, where later it would end the process.
    set_product(WRAPPER, path, open_library(path, build, RTLD_NOW | RTLD_DEEPBIND))
    # Where the loader does not know an open library by its bare name, Julia has to look for it.
    dlopen(WRAPPER, FLAGS; throw_error=false) === nothing && push!(DL_LOAD_PATH, dirname(path))

    empty!(LIBPATH_list)
    LIBPATH[] = ""
    for folder in push!(copy(folders), dirname(path))
        folder in LIBPATH_list && continue
        push!(LIBPATH_list, folder)
        LIBPATH[] *= folder * (Sys.iswindows() ? ";" : ":")
    end
    LIBPATH[] *= joinpath(Sys.BINDIR, Base.PRIVATE_LIBDIR)
    global artifact_dir = folder_of(first(build.artifacts))
    global host_platform = build.platform
    global best_wrapper = @__FILE__
    global variant = build.variant
    return nothing
end

function report_no_build(reason::String)
    IS_LOCAL && error("$NAME has no build to load: $reason. To make one for this machine, run:\n  $(install_command())")
    @warn "$NAME has no build to load: $reason. " * all_builds()
    return nothing
end
