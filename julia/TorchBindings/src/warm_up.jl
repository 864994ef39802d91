# What nearly every program does first, compiled with the package.
# Julia keeps no native code before 1.9, and a process at -O0 has asked not to wait for it.

_is_being_compiled() = ccall(:jl_generating_output, Cint, ()) == 1

if VERSION >= v"1.9" && _is_being_compiled() && Base.JLOptions().opt_level > 0
    text = IOContext{IOBuffer}
    offsets = typeof(range(0; step = 1, length = 1))
    precompile(Calls.__init__, ())
    precompile(show, (IO, MIME"text/plain", Tensor))
    precompile(*, (Tensor, Tensor))
    foreach(f -> precompile(f, (Tensor,)), (Array, ndims, eltype, Arrays._is_row))
    precompile(join, (IOBuffer, Vector{Int}, String))
    for (type, bits) in ((Float32, UInt32), (Float64, UInt64))
        precompile(Arrays._transpose, (Ptr{bits}, Ptr{bits}, offsets, offsets))
        precompile(Base.alignment, (text, type))
        precompile(show, (text, String, type))
        for rank in 1:2
            precompile(Tensor, (Array{type, rank},))
            precompile(Arrays._array_of, (Type{type}, Dims{rank}, Tensor))
            precompile(isassigned, (Arrays._Shown{rank}, Int, Int))
            precompile(getindex, (Arrays._Shown{rank}, Int, Int))
            precompile(Arrays._print_values, (text, Arrays._Shown{rank}))
        end
    end

    # Compiling these would take several times as long as loading a model does.
    precompile(load_model, (String,))
    precompile(Models._load_exported, (String, Any))
    precompile(Models._exported_model, (String, Any))
    precompile(torchart_value_list, (Vector{IValue},))
    precompile(Models._run, (ExportedModel, Tuple, NamedTuple))
    precompile(Models._outputs, (ExportedModel, Vector{Any}))
    precompile(load_weights, (String,))
    precompile(Files._read_safetensors, (String,))
    precompile(Files._read_checkpoint, (String,))

    # The first dotted call, gradient and step of training.
    for rule in (Arrays._ring, Arrays._product)
        precompile(rule, (Arrays._Step, Any))
    end
    precompile(pullback, (Any, Any))
    precompile(Gradients._back, (Gradients._Recording, Vector{Any}, Any, Any))
    precompile(Gradients._gradients, (Gradients._Recording, Vector{Any}, Bool))
    precompile(Core.kwcall, (NamedTuple, Type{AdamW}, Any))
    precompile(Training._step!, (AdamW,))
    table = Training._Table
    precompile(Training._update!, (AdamW, table, table, Tensor, Tensor, Vector{Tensor}))
end
