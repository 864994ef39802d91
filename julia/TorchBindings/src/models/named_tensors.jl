# A model's tensors by name.

"A dictionary that keeps PyTorch's order. One that `parameters` or `buffers` gave takes no other tensors."
struct NamedTensors <: AbstractDict{String, Tensor}
    names::Vector{String}
    tensors::Dict{String, Tensor}
    is_of_model::Bool
end

function NamedTensors(
    named::Vector{Pair{String, Tensor}} = Pair{String, Tensor}[],
    is_of_model::Bool = false,
)
    return NamedTensors(
        String[name for (name, _) in named],
        Dict{String, Tensor}(named),
        is_of_model,
    )
end

Base.length(named::NamedTensors) = length(named.names)
Base.get(named::NamedTensors, name, default) = get(named.tensors, name, default)
Base.get(default::Base.Callable, named::NamedTensors, name) = get(default, named.tensors, name)
Base.empty(::NamedTensors, ::Type{String}, ::Type{Tensor}) = NamedTensors()
Base.copy(named::NamedTensors) = NamedTensors(copy(named.names), copy(named.tensors), false)
Base.merge(named::NamedTensors, others::NamedTensors...) = merge!(copy(named), others...)

function Base.deepcopy_internal(named::NamedTensors, copies::IdDict)
    return NamedTensors(copy(named.names), Base.deepcopy_internal(named.tensors, copies), false)
end

function Base.iterate(named::NamedTensors, index::Int = 1)
    index > length(named) && return nothing
    return (named.names[index] => named.tensors[named.names[index]]), index + 1
end

function Base.setindex!(named::NamedTensors, tensor, name)
    named.is_of_model &&
        throw(ArgumentError(
            "this would not change the model's $name. Write into that tensor with `.=` inside no_grad, or call with_parameters. A copy of this dictionary can be changed.",
        ))
    count = length(named.tensors)
    named.tensors[name] = tensor
    length(named.tensors) > count && push!(named.names, name)
    return named
end

Base.delete!(named::NamedTensors, name) = (
    delete!(named.tensors, name);
    filter!(!=(name), named.names);
    named
)
Base.filter!(f, named::NamedTensors) = foldl(
    delete!,
    [name for (name, tensor) in named if !f(name => tensor)];
    init = named,
)

function Base.pop!(named::NamedTensors, name, default...)
    tensor = pop!(named.tensors, name, default...)
    delete!(named, name)
    return tensor
end
