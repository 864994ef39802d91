# The order of a model's parameters. Python numbers an optimizer's state by it, and a Dict loses it.

# By `objectid`, as a WeakKeyDict would compare the tensors' values.
const _PLACES, _PLACES_LOCK = Dict{UInt, Pair{WeakRef, Int}}(), ReentrantLock()

function _note_places(named::Vector{Pair{String, Tensor}})
    lock(_PLACES_LOCK) do
        filter!(entry -> entry.second.first.value !== nothing, _PLACES)
        for (place, (_, tensor)) in enumerate(named)
            _PLACES[objectid(tensor)] = WeakRef(tensor) => place
        end
    end
    return nothing
end

"Where `parameters` had a tensor among its model's, or 0 if it has never given it."
function _place_of(tensor::Tensor)
    found = lock(() -> get(_PLACES, objectid(tensor), nothing), _PLACES_LOCK)
    return found !== nothing && found.first.value === tensor ? found.second : 0
end
