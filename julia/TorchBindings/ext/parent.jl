# The package that is being extended, whichever of its names it has.
const Bindings = let project = Base.parsed_toml(joinpath(@__DIR__, "..", "Project.toml"))
    Base.require(@__MODULE__, Symbol(project["name"]))
end
