# Whatever is done to a file, it is read or refused with a TorchError, and soon.
using Random

isdefined(Main, :replay) || include("judging.jl")

const ROUNDS = parse(Int, get(ENV, "TORCHART_CASES", "150"))
const JSON_WORDS = (
    "-1",
    "0",
    "1",
    "99",
    "9223372036854775807",
    "1e400",
    "null",
    "true",
    "\"\"",
    "[]",
    "{}",
)

function mutated(random, bytes)
    bytes, at = copy(bytes), rand(random, eachindex(bytes))
    span, way = at:min(at + rand(random, 0:20), length(bytes)), rand(random, 1:6)
    way == 1 && return deleteat!(bytes, span)
    way == 2 && return [bytes[1:at]; bytes[span]; bytes[(at + 1):end]]
    way == 3 && return bytes[1:at]
    bytes[at] = way == 4 ?
        rand(random, UInt8) :
        way == 5 ? rand(random, bytes) : bytes[at] + rand(random, (0x01, 0xff))
    return bytes
end

"Still JSON, so that the damage gets past the parser."
function reworded(random, bytes)
    text = String(copy(bytes))
    words = findall(r"(?<=[:\[,] |\[)(-?\d+|true|false|null|\"\w*\")(?=[,}\]])", text)
    word, other = rand(random, words), rand(random, words)
    return [
        bytes[1:(first(word) - 1)]
        rand(random, Bool) ? bytes[other] : codeunits(rand(random, JSON_WORDS))
        bytes[(last(word) + 1):end]
    ]
end

@testset "$name $member" for (name, member, change) in (
        ("typed.safetensors", "", mutated),
        ("before-1.6.pt", "", mutated),
        ("compressed.pt", "", mutated),
        ("shards/model.safetensors.index.json", "", mutated),
        ("ordinary.pt", "data.pkl", mutated),
        ("protocol-5.pt", "data.pkl", mutated),
        ("stateful.pt2", "data/weights/model_weights_config.json", reworded),
        ("stateful.pt2", "models/model.json", reworded),
        ("scans.pt2", "models/model.json", reworded),
    )
    path, refused = joinpath(cp(model_file("shards"), joinpath(mktempdir(), "shards")), "fuzzed"), 0
    for seed in 1:ROUNDS
        random = MersenneTwister(seed)
        isempty(member) ?
            write(path, change(random, read(model_file(name)))) :
            write_changed(bytes -> change(random, bytes), path, name, member)
        seconds = @elapsed failure = try
            endswith(name, ".pt2") ? load_model(path) : load_weights(path)
            nothing
        catch caught
            caught
        end
        refused += failure !== nothing
        failure isa Union{Nothing, TorchError} && seconds < 60 ||
            @test (seed, failure, seconds) === nothing
    end
    @test refused > ROUNDS ÷ 10
end
