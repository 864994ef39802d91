# Calling an exported model. A call whose tensors lie as those of the one before needs no checks.

(model::ExportedModel)(inputs...; keywords...) = _run(model, inputs, values(keywords))

function _run(model::ExportedModel, inputs::Tuple, keywords::NamedTuple)
    program = _program(model)
    rules, given = program.rules, _flat_inputs(program.form, inputs, keywords)
    layout, placement, passed = _layout_of(given), _placement(model), rules.passed[]
    if passed !== nothing && passed.placement === placement && passed.layout == layout
        count = passed.tensor_count
        outputs = count === nothing ?
            _graph_outputs(model, given) :
            _tensor_outputs(model, given, count)
        return _nested!(outputs, program.form.result)
    end
    for i in eachindex(given)
        _is_taken(rules.inputs[i], given[i], placement) ||
            Base.invokelatest(_refuse_kind, rules.titles[i], rules.inputs[i], given[i], placement)
    end
    _check_sizes(rules, given)
    run = lent -> _outputs(model, Any[each isa Tensor ? lent(each) : each for each in given])
    return _nested!(_lending(run, given), program.form.result)
end

"All that the checks see of plain tensors on the CPU, or nothing for any other inputs."
function _layout_of(given::Vector{Any})
    layout = push!(sizehint!(Int[], 8 * length(given) + 1), _is_mixing_precision())
    for tensor in given
        tensor isa Tensor || return nothing
        facts = _facts(tensor)
        facts.is_readable == 0 && return nothing
        push!(push!(push!(layout, facts.dtype), facts.offset), facts.rank)
        GC.@preserve tensor for axis in 1:facts.rank
            push!(push!(layout, unsafe_load(facts.sizes, axis)), unsafe_load(facts.strides, axis))
        end
    end
    return layout
end

function _outputs(model::ExportedModel, given::Vector{Any})
    rules, ready, versions = _program(model).rules, copy(given), zeros(Int, length(given))
    for (i, rule) in enumerate(rules.inputs)
        rule isa _TensorInput || continue
        ready[i] = _in_order(given[i]::Tensor, rule)
        ready[i] === given[i] || (ready[i] = Base.invokelatest(_shared_copy, given, ready, i))
        versions[i] = _facts(ready[i]::Tensor).version
    end
    _check_conditions(rules, ready)
    has_copies, layout = any(i -> ready[i] !== given[i], eachindex(given)), _layout_of(given)
    outputs = _graph_outputs(model, ready)
    count = all(output -> output isa Tensor, outputs) ? length(outputs) : nothing
    has_copies || layout === nothing || (rules.passed[] = _Passed(_placement(model), layout, count))
    has_copies && Base.invokelatest(_write_back, given, ready, versions)
    return outputs
end

_state_of(model::ExportedModel) = Tensor[
    _tensors(model)[entry.name]
    for entry in _program(model).state
]

function _graph_outputs(model::ExportedModel, inputs::Vector{Any})
    graph, state = getfield(model, :graph), _state_of(model)
    return _unpacked(_passing(handles -> torchart_graph_run(graph, state, handles), inputs))
end

"The same in one call of the wrapper, where only tensors go in and come out."
function _tensor_outputs(model::ExportedModel, inputs::Vector{Any}, count::Int)
    tensors = _state_of(model)
    for input in inputs
        push!(tensors, input::Tensor)
    end
    return Any[each for each in torchart_graph_run_tensors(getfield(model, :graph), tensors, count)]
end

"One tensor that is given twice gets one copy."
function _shared_copy(given::Vector{Any}, ready::Vector{Any}, i::Int)
    for j in 1:(i - 1)
        ready[j] !== given[j] &&
            _identity_of(given[j]) == _identity_of(given[i]) &&
            strides(ready[j]) == strides(ready[i]) &&
            return ready[j]
    end
    return ready[i]
end

function _write_back(given::Vector{Any}, ready::Vector{Any}, versions::Vector{Int})
    tensors = findall(each -> each isa Tensor, given)
    changed = filter(i -> _facts(ready[i]).version != versions[i], tensors)
    for i in changed, j in tensors
        _may_overlap(given[i], given[j]) &&
            !_may_overlap(ready[i], ready[j]) &&
            throw(ArgumentError(
                "this model writes to an input whose memory another shares, and one of the two does not lie as the example did. Give it a copy of that one.",
            ))
    end
    for i in changed
        ready[i] === given[i] || at_copy_(given[i]::Tensor, ready[i]::Tensor)
    end
end
