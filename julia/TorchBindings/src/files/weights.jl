# Weights and checkpoints, in whichever format a file has them.

"""
    load_weights(path)

Read onto the CPU a safetensors file, or what Python's `torch.save` wrote. A `state_dict` becomes a
`Dict` of tensors by name. For sharded weights, give their index or their folder.

What Julia cannot hold comes back as a `PythonObject`. No code in the file is run.
"""
function load_weights(path::AbstractString)
    file = isdir(_path(path)) ?
        Base.invokelatest(_weights_in_folder, _path(path))::String :
        _path(path)
    return _weights_in(file, _file_kind(file))
end

function _weights_in(path::String, kind::Symbol)
    kind in (:script, :package, :exported) &&
        throw(TorchError("$path is a model. Use load_model, and then state_dict."))
    read = kind === :checkpoint ?
        _read_checkpoint :
        kind === :index ?
            _read_shards :
            kind === :pickles ? _read_old_checkpoint : _read_safetensors
    return _reading(read, path, path)
end

_read_checkpoint(path::String) = _checkpoint_in(_members(torchart_archive_read(path)))
_read_old_checkpoint(path::String) = open(_old_checkpoint_in, path)
_read_safetensors(path::String) = open(_safetensors_in, path)

# In the order in which transformers looks for them.
const _USUAL_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)

const _WEIGHTS = r"\.(safetensors|bin|pt|pth|ckpt)(\.index\.json)?$"
const _NO_WHOLE_MODEL = r"^\.|-\d+-of-\d+|^(training_args|optimizer|scheduler|scaler|rng_state\w*)\."

function _weights_in_folder(folder::String)
    for name in _USUAL_FILES
        ispath(joinpath(folder, name)) && return joinpath(folder, name)
    end
    found = filter(
        name -> occursin(_WEIGHTS, name) && !occursin(_NO_WHOLE_MODEL, name),
        readdir(folder),
    )
    # The same weights may be there in both formats.
    stems = unique(String[replace(name, _WEIGHTS => "") for name in found])
    length(stems) == 1 &&
        return joinpath(folder, found[something(findfirst(contains(".safetensors"), found), 1)])
    has = isempty(found) ?
        "none of $(join(_USUAL_FILES, ", ", " and "))" :
        join(found, ", ", " and ")
    throw(TorchError("$folder is a folder, and has $has. Name the file to read."))
end

function _read_shards(path::String)
    filesize(path) <= _LARGEST_JSON || throw(_BadFile("has more than 256 MiB of JSON, the limit."))
    places = get(_json(read(path, String))::_Object, "weight_map", nothing)
    places isa _Object ||
        throw(_BadFile("is JSON, but has no weight_map, as an index of shards does."))
    shards, weights = _Object(), Dict{String, Tensor}()
    for shard in values(places)
        occursin(r"^[/\\]|:|(^|[/\\])\.\.([/\\]|$)", shard::String) &&
            throw(_BadFile("names the shard $shard, which lies outside its folder."))
        file = joinpath(dirname(path), shard)
        isfile(file) || throw(_BadFile("names the shard $shard, which is missing."))
    end
    for (name, shard) in places
        if !haskey(shards, shard)
            file = joinpath(dirname(path), shard::String)
            kind = _file_kind(file)
            kind === :index && throw(_BadFile("names the shard $shard, which is JSON."))
            shards[shard] = _weights_in(file, kind)::AbstractDict
        end
        haskey(shards[shard], name) ||
            throw(_BadFile("says that $name is in $shard, where it is not."))
        weights[name] = shards[shard][name]::Tensor
    end
    return weights
end

"""
    save_weights(path, values)

Write a dictionary of tensors as safetensors, if the path ends in `.safetensors`. Under any other
name, write tensors and plain values as `torch.save` does, nested as you like. Python reads that
with `weights_only=True`. If saving fails, an earlier file stays whole.
"""
function save_weights(path::AbstractString, weights)
    write = endswith(lowercase(path), ".safetensors") ? _write_safetensors : _write_checkpoint
    Base.invokelatest(write, _path(path), weights)
    return nothing
end
