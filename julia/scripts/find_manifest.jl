# find_manifest.jl PROJECT_FILE
# Prints X.Y of this Julia, and the path of the manifest that this Julia uses for a project, whether or not it exists.
VERSION >= v"1.6" || error("torchart's packages need Julia 1.6 or later, and this is $VERSION.")
println(VERSION.major, ".", VERSION.minor)
project = only(ARGS)
existing = isfile(project) ? Base.project_file_manifest_path(project) : nothing
root = isfile(project) && isdefined(Base, :base_project) ? something(Base.base_project(project), project) : project
println(something(existing, joinpath(dirname(root), replace(basename(root), "Project" => "Manifest"))))
