# Replays what tests/support/pytorch/judging.py has recorded.

kind_of(value) = value isa AbstractDict ? AbstractDict : typeof(value).name

moved_to(place, value::Tensor) = aten_to_dtype_layout(value; device = place)
moved_to(place, values::Union{Tuple, Vector}) = map(each -> moved_to(place, each), values)
moved_to(place, values::Dict) = Dict(key => moved_to(place, each) for (key, each) in values)
moved_to(_, other) = other

function agrees(ours, theirs; rtol = 1.0e-5)
    if theirs isa Tensor
        ours isa Tensor && (size(ours), eltype(ours)) == (size(theirs), eltype(theirs)) ||
            return false
        mine = aten_to_dtype(moved_to("cpu", aten_detach(ours)), Float64)
        wanted = aten_to_dtype(theirs, Float64)
        largest = isempty(wanted) ? 0.0 : aten_max(aten_abs(aten_nan_to_num(wanted, 0, 0, 0)))[]
        return aten_allclose(mine, wanted, rtol, rtol / 10 * max(1, largest))
    end
    theirs isa Union{AbstractDict, Tuple, Vector} || return ours === theirs
    kind_of(ours) === kind_of(theirs) && length(ours) == length(theirs) || return false
    for key in keys(theirs)
        key in keys(ours) && agrees(ours[key], theirs[key]; rtol) || return false
    end
    return true
end

function tensors_in(value, found = Tensor[])
    value isa Tensor && push!(found, value)
    for item in (value isa Union{AbstractDict, Tuple, Vector} ? values(value) : ())
        tensors_in(item, found)
    end
    return found
end

function call_as_recorded(model, call)
    keywords = Pair{Symbol, Any}[Symbol(name) => value for (name, value) in call["keywords"]]
    return model(call["arguments"]...; keywords...)
end

function replay(name, place = "cpu")
    model, expected = load_model(model_file("$name.pt2")), load_weights(model_file("$name.judged"))
    trained = parameters(place == "cpu" ? model : to!(model, place))
    # Another device takes other routes, as for attention.
    rtol = place == "cpu" ? 1.0e-5 : 1.0e-4
    @test agrees(T.state_dict(model), expected["state"]; rtol = 0.0)
    @test T.extra_files(model) == Dict("labels.txt" => "cat\nkäfer\n")
    for call in expected["calls"]
        isempty(trained) || T.zero_grad!(model)
        for key in (place == "cpu" ? () : ("arguments", "keywords"))
            call[key] = moved_to(place, call[key])
        end
        at_manual_seed(1)
        output = call_as_recorded(model, call)
        @test agrees(output, call["output"]; rtol)
        @test agrees(call["arguments"], call["arguments afterwards"])
        @test agrees(T.buffers(model), call["buffers"])
        losses = Tensor[
            aten_sum(aten_sin(aten_add_Scalar(each, 1)))
            for each in tensors_in(output)
            if at_requires_grad(each) != 0
        ]
        isempty(losses) || T.backward!(reduce(aten_add_Tensor, losses))
        @test agrees(
            Dict{String, Any}(name => T.grad(each) for (name, each) in trained),
            call["gradients"];
            rtol = 10rtol,
        )
    end
    # PyTorch's order, by which an optimizer's state is numbered.
    @test collect(keys(trained)) == expected["names"]
    @test collect(keys(T.state_dict(model))) == expected["state names"]
    order = isempty(trained) ? Tensor[] : T.SGD(Dict(trained)).param_groups[1]["params"]
    @test all(trained[name] === each for (name, each) in zip(expected["names"], order))
    return model
end

judged_names() = String[
    first(splitext(file))
    for file in readdir(modules)
    if endswith(file, ".judged")
]

"Change one member, and give the zip right checksums."
function write_changed(change, path, name, member)
    members = T.Files._members(torchart_archive_read(model_file(name)))
    members[member] = T.Files._bytes_with(String(change(Vector{UInt8}(T.Files._text_in(members[
        member,
    ])))))
    return T.Files._write_archive(
        path,
        Pair{String, Tensor}[each for each in members if !(each.first in T.Models._WRITERS_MEMBERS)]
    )
end
