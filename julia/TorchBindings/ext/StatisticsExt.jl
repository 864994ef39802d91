module StatisticsExt

import Statistics

include("parent.jl")
include(joinpath("..", "src", "statistics.jl"))

end
