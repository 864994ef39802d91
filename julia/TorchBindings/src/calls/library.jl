# Finding the wrapper's functions. Addresses differ from one process to the next.

const _ADDRESSES = fill(C_NULL, length(_ROWS))

# The JLL, or the package's own loader, sets it when it is loaded.
_library() = _Package._library::String

_library_handle() = isempty(_library()) ? nothing : Libdl.dlopen(_library(); throw_error = false)

function _no_library()
    cause = isempty(_library()) ?
        "there is no build for this machine" :
        "$(_library()) does not open"
    return "$_Package has no libtorch to call, as $cause. `torchart install` makes a build " *
        "for this machine, and `torchart doctor` says what is wrong with one."
end

@noinline function _look_up(row::Int)
    library = _library_handle()
    library === nothing && throw(TorchError(Base.invokelatest(_no_library)))
    symbol = String(lstrip(_name_in(_ROWS[row]), '_'))
    address = Libdl.dlsym(library, symbol; throw_error = false)
    address === nothing &&
        throw(TorchError("$(_library()) has no $symbol. Run `torchart install` again."))
    return _ADDRESSES[row] = address::_Pointer
end

@noinline function _entry_point(row::Int)
    address = @inbounds _ADDRESSES[row]
    return address == C_NULL ? _look_up(row) : address
end

macro _entry_point(name::Symbol)
    return :(_entry_point($(_ROW_NUMBERS[name])))
end
