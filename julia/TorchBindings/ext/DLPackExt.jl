"DLPack.jl shares a tensor's memory. As is its way, the axes of a row-major tensor come reversed."
module DLPackExt

import DLPack

include("parent.jl")
using .Bindings: Tensor, asarray, aten_is_contiguous, device, torchart_to_dlpack
using .Bindings.Arrays: _leaving_nothing
using .Bindings.Calls: _reversed

function _managed(tensor::Tensor)
    # A tensor that `asarray` has seen can no longer move to larger memory.
    device(tensor) == "cpu" && asarray(tensor)
    address = torchart_to_dlpack(_leaving_nothing(tensor, DLPack.DLManagedTensor))
    return DLPack.DLManagedTensor(Ptr{DLPack.DLManagedTensor}(address))
end

function DLPack.from_dlpack(tensor::Tensor)
    # DLPack.jl would ignore any other strides.
    aten_is_contiguous(tensor) ||
        aten_is_contiguous(_reversed(tensor)) ||
        throw(ArgumentError(
            "this tensor's elements do not lie side by side. Give `aten_contiguous(t)`.",
        ))
    managed = _managed(tensor)
    return unsafe_wrap(managed, managed)
end

DLPack.share(tensor::Tensor) = DLPack.Capsule(
    _managed(tensor),
    [size(tensor)...],
    [strides(tensor)...],
)
DLPack.share(tensor::Tensor, consumer) = DLPack.share(DLPack.from_dlpack(tensor), consumer)

end
