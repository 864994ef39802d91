"""Stand-ins for the packages that the bindings extend, which only a registry has."""

from pathlib import Path

import tomlkit

from support.julia import write_package
from support.tools import REPOSITORY

STAND_INS = {
    "Adapt": "function adapt_storage end",
    "ChainRulesCore": """
        abstract type AbstractZero end
        struct NoTangent <: AbstractZero end
        struct Thunk; compute; end
        struct Tangent{P}
            parts
            Tangent{P}(items...; named...) where {P} = new(isempty(named) ? items : values(named))
        end
        unthunk(x) = x isa Thunk ? x.compute() : x
        function rrule end""",
    "DLPack": """
        struct DLManagedTensor; address::Ptr; end
        # Its first field is the address of the values.
        Base.unsafe_wrap(t::DLManagedTensor, owner) = unsafe_load(Ptr{Ptr{Float64}}(t.address))
        function from_dlpack end
        function share end""",
    "Functors": "function functor end",
    "JLD2": """
        function writeas end; function wconvert end; function rconvert end; function newstruct end
        function read_as(T, stored)
            object, value = newstruct(T), rconvert(T, stored)
            foreach(i -> setfield!(object, i, getfield(value, i)), 1:nfields(object))
            finalize(value)
            return object
        end""",
    "Optimisers": """
        abstract type AbstractRule end
        struct OptimiserChain <: AbstractRule end
        struct Summing <: AbstractRule end
        init(::Summing, x::AbstractArray) = zero(x)
        apply!(::Summing, s, x::AbstractArray, dx) = (s .+= dx), Broadcast.broadcasted(/, s, 2)
        function isnumeric end; function maywrite end; function subtract! end""",
}


def write_stand_ins(folder):
    ours = tomlkit.parse((REPOSITORY / "julia/TorchBindings/Project.toml").read_text())
    for name, source in STAND_INS.items():
        version = f"{ours['compat'][name].split(', ')[-1]}.0.0".split(".")[:3]
        project = {"name": name, "uuid": ours["weakdeps"][name], "version": ".".join(version)}
        write_package(Path(folder, name), source)
        Path(folder, name, "Project.toml").write_text(tomlkit.dumps(project))
