"""What a function does with a tensor, which tells the bindings how to give it a scattered view.

A function with none of these traits gets a copy. calls/lending.jl describes each.
"""

# Operators go by their schema's name, with or without its overload, and other functions by symbol.
_NAMES = {
    "of_shape": """alias broadcast_to chunk diagonal dsplit expand hsplit moveaxis movedim mT narrow
        numel numpy_T permute select size slice split split_with_sizes squeeze swapaxes swapdims t
        tensor_split transpose unbind unflatten unfold unsqueeze view vsplit
        is_contiguous stride at_dim at_get at_shape at_stride""",
    "of_elements": """_conj _neg_view conj detach grad imag is_conj is_neg real resolve_conj
        resolve_neg view.dtype at_defined at_device at_is_sparse at_requires_grad at_scalar_type
        torchart_tensor_device""",
    "keeps": """_backward detach_ requires_grad_ retain_grad set_ set_data set_requires_grad
        at_run_backward ati_tensor ati_tensor_list ato_add_parameters torchart_tensor_data
        torchart_gradients torchart_reaches_others torchart_tensor_set_grad torchart_to_dlpack""",
}
_TRAITS = {name: trait for trait, names in _NAMES.items() for name in names.split()}


def view_traits(*names: str) -> list[str]:
    """Return the trait of the first name that has one."""
    return [_TRAITS[name] for name in names if name in _TRAITS][:1]
