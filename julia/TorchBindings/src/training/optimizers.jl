# What the optimizers share: their parameters, their settings, and their state as PyTorch lays it out.

"""
SGD, Adam or AdamW. As in PyTorch, `param_groups` has a `Dict` of settings for each group of
parameters, so `optimizer.param_groups[1]["lr"] = 0.01` changes a learning rate.
"""
abstract type AbstractOptimizer end

"A group's settings, or a parameter's state."
const _Table = Dict{String, Any}

"The tensors in the order in which Python would number them."
function _parameter_list(given)
    given isa Tensor && return Tensor[given]
    given isa Union{_Module, AotModel} && return _parameter_list(parameters(given))
    given isa Base.ValueIterator && return _parameter_list(given.dict)
    items = given isa AbstractDict ? _items_of(values(given)) : _items_of(given)
    any(item -> item isa _Module, items) &&
        return Base.invokelatest(mapreduce, _parameter_list, vcat, items)
    for item in items
        item isa Tensor ||
            throw(ArgumentError("an optimizer trains tensors, and not a $(typeof(item))"))
    end
    given isa Union{Dict, IdDict} || return Tensor[item for item in items]
    return Base.invokelatest(_in_models_order, items, keys(given))::Vector{Tensor}
end

function _in_models_order(items::Vector{Any}, names)
    ranks = String[
        string(_place_of(items[i]); pad = 10) * string(name)
        for (i, name) in enumerate(names)
    ]
    return Tensor[items[i] for i in sortperm(ranks)]
end

function _parameter_groups(kind::Type, given, defaults::_Table)
    is_group = each -> each isa Union{AbstractDict, NamedTuple} && haskey(_by_name(each), "params")
    has_groups = given isa Union{AbstractVector, Tuple} && !isempty(given) && all(is_group, given)
    groups, seen = _Table[], Set{Int}()
    for each in (has_groups ? given : (_Table("params" => given),))
        group = merge!(copy(defaults), _by_name(each))
        group["params"] = _parameter_list(group["params"])
        for tensor in group["params"]::Vector{Tensor}
            !_is_scattered(tensor) && aten_is_leaf(tensor) ||
                throw(ArgumentError(
                    "an optimizer cannot train a tensor that was computed from others",
                ))
            _object_of(tensor) in seen &&
                throw(ArgumentError("an optimizer was given one tensor twice"))
            push!(seen, _object_of(tensor))
        end
        _check_settings(kind, group)
        push!(groups, group)
    end
    isempty(seen) && throw(ArgumentError("an optimizer needs at least one tensor to train"))
    return groups
end

_setting(group::_Table, name::String) = Float64(group[name])::Float64
_is_set(group::_Table, name::String) = !iszero(group[name])

function _require_settings(group::_Table, names)
    for name in names
        _setting(group, name) >= 0 || throw(ArgumentError("$name may not be $(group[name])"))
    end
    _is_set(group, "differentiable") &&
        throw(ArgumentError("gradients cannot flow through these optimizers' steps"))
    return nothing
end

"""
    step!(optimizer)

Change each parameter that has a gradient.
"""
step!(optimizer::AbstractOptimizer) = no_grad(() -> _step!(optimizer))

function _step!(optimizer::AbstractOptimizer)
    for group in optimizer.param_groups, tensor in group["params"]::Vector{Tensor}
        gradient = grad(tensor)
        gradient === nothing && continue
        # What is freed at once need not wait for the collector.
        spent = Tensor[gradient]
        _is_set(group, "maximize") && push!(spent, aten_neg(gradient))
        state = get!(_Table, optimizer.state, tensor)
        Base.invokelatest(_update!, optimizer, group, state, tensor, spent[end], spent)
        foreach(_free, spent)
    end
    return optimizer
end

"""
    zero_grad!(optimizer; set_to_none=true)

Drop the parameters' gradients, or else fill them with zeros. It also takes a model.
"""
function zero_grad!(trained; set_to_none::Bool = true)
    groups = trained isa AbstractOptimizer ?
        trained.param_groups :
        _Table[_Table("params" => _parameter_list(trained))]
    for group in groups, tensor in group["params"]::Vector{Tensor}
        set_to_none ?
            torchart_tensor_set_grad(tensor, nothing) :
            Base.invokelatest(_fill_gradient!, tensor)
    end
    return trained
end

_fill_gradient!(tensor::Tensor) = grad(tensor) === nothing ||
    no_grad(() -> aten_zero_(grad(tensor)))

function state_dict(optimizer::AbstractOptimizer)
    state, groups, count = Dict{Int, Any}(), _Table[], 0
    for group in optimizer.param_groups
        numbers = Int[]
        for tensor in group["params"]::Vector{Tensor}
            kept = copy(get(_Table, optimizer.state, tensor))
            haskey(kept, "step") && (kept["step"] = Tensor(Float32(kept["step"])))
            isempty(kept) || (state[count] = kept)
            push!(numbers, count)
            count += 1
        end
        push!(groups, merge(group, _Table("params" => numbers)))
    end
    return _Table("state" => state, "param_groups" => groups)
end

function _restored_state(saved::AbstractDict, tensor::Tensor, number)
    state = _Table()
    for (name, value) in _by_name(saved)
        if name == "step"
            state[name] = Int(value)
        elseif value isa Tensor
            size(value) == size(tensor) ||
                throw(DimensionMismatch(
                    "the state's parameter $number has the size $(size(value)), and the optimizer's has $(size(tensor))",
                ))
            state[name] = aten_clone(aten_to_dtype_layout(
                aten_detach(value);
                dtype = eltype(tensor),
                device = device(tensor),
            ))
        elseif value !== nothing
            state[name] = value
        end
    end
    return state
end

function load_state_dict!(optimizer::AbstractOptimizer, given::AbstractDict)
    saved, kind = _by_name(given), typeof(optimizer)
    haskey(saved, "state") && haskey(saved, "param_groups") ||
        throw(ArgumentError(
            "an optimizer's state_dict has \"state\" and \"param_groups\", and this has $(_some_of(String[string(key) for key in keys(saved)]))",
        ))
    counts = groups -> Int[length(_by_name(group)["params"]) for group in groups]
    counts(saved["param_groups"]) == counts(optimizer.param_groups) ||
        throw(ArgumentError(
            "the state's groups have $(counts(saved["param_groups"])) parameters, and the optimizer's have $(counts(optimizer.param_groups))",
        ))
    groups, states = _Table[], IdDict{Tensor, _Table}()
    for (own, other) in zip(optimizer.param_groups, saved["param_groups"])
        group = merge!(_Table(), _by_name(other))
        _is_of_kind(kind, group) ||
            throw(ArgumentError(
                "the state is not from $(nameof(kind)), but from another optimizer",
            ))
        for (tensor, number) in zip(own["params"], group["params"])
            haskey(saved["state"], number) || continue
            states[tensor] = _restored_state(saved["state"][number], tensor, number)
            _check_state(kind, group, states[tensor])
        end
        # An earlier PyTorch has fewer settings.
        group = merge!(_defaults(kind), group, _Table("params" => own["params"]))
        _check_settings(kind, group)
        push!(groups, group)
    end
    for (own, group) in zip(optimizer.param_groups, groups)
        merge!(empty!(own), group)
    end
    merge!(empty!(optimizer.state), states)
    return optimizer
end

function _settings(kind::Type, keywords)
    defaults, given = _defaults(kind), _by_name(keywords)
    for name in keys(given)
        haskey(defaults, name) || Base.invokelatest(_refuse_setting, kind, name)
    end
    return merge!(defaults, given)
end

_refuse_setting(kind::Type, name) = throw(ArgumentError(
    "$(nameof(kind)) has no $name. It takes $(join(sort!(collect(keys(_defaults(kind)))), ", ")).",
))

_new_optimizer(kind::Type, trained, keywords) = kind(
    _parameter_groups(kind, trained, _settings(kind, keywords)),
    IdDict{Tensor, _Table}(),
)

function Base.show(io::IO, optimizer::AbstractOptimizer)
    count = sum(group -> length(group["params"]), optimizer.param_groups)
    rates = join(String[string(group["lr"]) for group in optimizer.param_groups], ", ")
    return print(io, nameof(typeof(optimizer)), "($count tensors; lr=$rates)")
end

_refuse_copy() = throw(ArgumentError(
    "an optimizer is tied to its tensors; keep its state_dict instead",
))
Base.deepcopy_internal(::AbstractOptimizer, ::IdDict) = _refuse_copy()
Serialization.serialize(::AbstractSerializer, ::AbstractOptimizer) = _refuse_copy()

function _named_tensors(::Optimizer, _)
    throw(ArgumentError("an optimizer from ato_* cannot give its state; use SGD, Adam or AdamW"))
end
