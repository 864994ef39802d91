# The two layouts of torch.save: a zip and, before PyTorch 1.6, pickles followed by the storages.

function _checkpoint_in(members::Dict{String, Tensor})
    pickle, storages = _text_in(members["data.pkl"]), Dict{String, Tensor}()
    for (name, bytes) in members
        startswith(name, "data/") && (storages[name[6:end]] = bytes)
    end
    tree = _next_pickle(_PickleReader(IOBuffer(pickle), sizeof(pickle)))
    return _unpickled(tree, storages, sizeof(pickle))
end

"The keys of the dictionary that a checkpoint is, in their order."
function _keys_in_checkpoint(members::Dict{String, Tensor})
    pickle = _text_in(members["data.pkl"])
    tree = _next_pickle(_PickleReader(IOBuffer(pickle), sizeof(pickle)))::_Pickled
    return String[key::String for key in tree.entries[1:2:end]]
end

const _OLD_CHECKPOINT_MARK = 0x0000000000001950a86a20f9469cfc6c

function _old_checkpoint_in(file::IOStream)
    reader = _PickleReader(file, Int(filesize(file)))
    mark = _next_pickle(reader)
    mark isa Integer && mark == _OLD_CHECKPOINT_MARK ||
        throw(_BadFile(
            "is a plain pickle, and not from torch.save. In Python, load it and save it with that.",
        ))
    # The format's version, and facts about the machine.
    _next_pickle(reader), _next_pickle(reader)
    tree, keys = _next_pickle(reader), (_next_pickle(reader)::_Pickled).items
    pickle_size, types, storages = position(file), _Object(), Dict{String, Tensor}()
    for (reference,) in reader.persistent
        fields = (reference::_Pickled).items
        fields[1] === "storage" && (types[fields[3]] = _storage_type((fields[2]::_Pickled).name))
    end
    for key in keys
        types[key] === nothing &&
            throw(_BadFile("has tensors of a kind that only Python can read."))
        storages[key] = _read_tensor(file, Int[read(file, Int64)], types[key])
    end
    return _unpickled(tree, storages, pickle_size)
end
