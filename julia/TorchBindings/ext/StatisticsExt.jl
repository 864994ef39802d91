module StatisticsExt

import Statistics

include("parent.jl")
using .Bindings.Calls
using .Bindings.Arrays: _cast, _each, _in_julia, _reduced_axes

include(joinpath("..", "src", "arrays", "statistics.jl"))

end
