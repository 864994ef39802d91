# develop.jl develop PROJECT_FILE SCRATCH RELATIVE_PATH...
# develop.jl rm PROJECT_FILE SCRATCH NAME...
# Adds or removes packages, keeping the versions of all others. It ends with the manifest's name.
using Pkg, TOML

action, project_file, scratch, paths = ARGS[1], ARGS[2], ARGS[3], ARGS[4:end]

read_toml(path) = path !== nothing && isfile(path) ? TOML.parsefile(path) : Dict{String,Any}()
write_toml(path, table) = open(io -> TOML.print(io, table), joinpath(mkpath(dirname(path)), basename(path)), "w")

"A registry of just the packages that the manifest has from one."
function write_registry(folder, manifest)
    packages = Dict{String,Any}()
    for (name, entries) in manifest, entry in entries
        (haskey(entry, "git-tree-sha1") && !haskey(entry, "repo-url")) || continue
        uuid, version, deps = entry["uuid"], entry["version"], get(entry, "deps", [])
        deps isa AbstractDict || (deps = Dict(dep => only(manifest[dep])["uuid"] for dep in deps))
        packages[uuid] = Dict("name" => name, "path" => uuid)
        write_toml(joinpath(folder, uuid, "Package.toml"), Dict("name" => name, "uuid" => uuid, "repo" => ""))
        write_toml(joinpath(folder, uuid, "Versions.toml"), Dict(version => Dict("git-tree-sha1" => entry["git-tree-sha1"])))
        write_toml(joinpath(folder, uuid, "Deps.toml"), Dict("*" => deps))
    end
    write_toml(joinpath(folder, "Registry.toml"),
               Dict("name" => "Manifest", "uuid" => string(Base.UUID(1)), "repo" => "", "packages" => packages))
end

manifest = read_toml(isfile(project_file) ? Base.project_file_manifest_path(project_file) : nothing)
manifest = haskey(manifest, "manifest_format") ? get(manifest, "deps", Dict()) : manifest
sources = get(read_toml(project_file), "sources", Dict())
is_known(name) = haskey(manifest, name) || haskey(get(sources, name, Dict()), "path") || name in basename.(paths) || isdir(joinpath(Sys.STDLIB, name))
has_registry = any(folder -> isdir(folder) && any(!startswith('.'), readdir(folder)), joinpath.(DEPOT_PATH, "registries"))
# With no registry, Pkg would download General. One in a depot of its own keeps it from that, and
# is gone when the user next adds a package.
projects = [project_file; joinpath.(dirname(project_file), paths, "Project.toml")]
if !has_registry && all(is_known(name) for file in projects for name in keys(get(read_toml(file), "deps", Dict())))
    write_registry(joinpath(scratch, "registries", "Manifest"), manifest)
    push!(DEPOT_PATH, scratch)
end

Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
cd(dirname(project_file))
Pkg.activate(project_file)
# Other packages' selectors read the project's preferences.
pushfirst!(LOAD_PATH, "@")
action == "rm" ? Pkg.rm(paths) : Pkg.develop([PackageSpec(path=path) for path in paths]; preserve=PRESERVE_ALL)
println("\n", basename(Pkg.Types.Context().env.manifest_file))
