isdefined(Main, :replay) || include("judging.jl")

@test !isempty(judged_names())
@testset "$name" for name in judged_names()
    replay(name)
end
