# Finding a build's artifacts on this machine, and downloading those that are absent.

# Newer Julias reuse compiled code after its depot has moved; 1.6 may not know the path yet.
package_folder() = dirname(dirname(something(pathof(Base.moduleroot(@__MODULE__)), @__FILE__)))
override_folder() = joinpath(package_folder(), "override")

"Where an artifact is, or `nothing` if it is not installed."
function folder_of(artifact::Artifact)
    artifact.name == ARTIFACT && isdir(override_folder()) && return override_folder()
    overridden = Artifacts.query_override(UUID, artifact.name)
    folder = overridden === nothing ? artifact_path(artifact.hash) : overridden::String
    return isdir(folder) ? folder : nothing
end

function is_installed(artifacts::ArtifactList)
    for artifact in artifacts
        folder_of(artifact) === nothing && return false
    end
    return true
end

function install_command()
    project = dirname(dirname(package_folder()))
    return Base.shell_escape_posixly("torchart", "install", "--project", project, "--torch-version", string(RELEASE))
end

const LAZY_ARTIFACTS = Base.PkgId(Base.UUID("4af54fe1-eca0-43a8-85a7-787d91b784e3"), "LazyArtifacts")

function fetch_artifacts(artifacts::ArtifactList)
    IS_LOCAL && error("$NAME was built on another machine, or its artifact has been removed from this one. Run:\n  $(install_command())")
    # Only now, as it brings in Pkg, which takes longer to load than libtorch.
    lazy_artifacts = Base.require(LAZY_ARTIFACTS)
    install = Base.invokelatest(getfield, lazy_artifacts, :ensure_artifact_installed)
    for artifact in artifacts
        folder_of(artifact) === nothing && Base.invokelatest(install, artifact.name, artifact.entry, ARTIFACTS_TOML)
    end
    return nothing
end

"Download what `build` lacks and return it or, if that fails, the first of `others()` that `is_ready`."
function download_or_substitute(build::Build, artifacts::ArtifactList, others, is_ready)
    try
        fetch_artifacts(artifacts)
        return build
    catch failure
        failure isa InterruptException && rethrow()
        for other in others()
            is_ready(other) || continue
            @warn "$NAME cannot download its $(build.variant) build, and takes the installed $(other.variant) one.\n" *
                  sprint(showerror, failure)
            return other
        end
        rethrow()
    end
end
