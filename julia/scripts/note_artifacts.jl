# note_artifacts.jl ARTIFACTS_TOML...
# Notes these files in the depot's log. Pkg.gc() removes the artifacts that no file there binds.

const LOG = joinpath(first(DEPOT_PATH), "logs", "artifact_usage.toml")

for toml in ARGS
    isfile(LOG) && haskey(Base.parsed_toml(LOG), toml) && continue
    # Only now, as Pkg takes seconds to load, and a second run has no use for it.
    @eval import Pkg
    @eval Pkg.Types.write_env_usage($toml, basename(LOG))
end
