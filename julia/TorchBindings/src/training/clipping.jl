# Keeping a step small.

"""
    clip_grad_norm!(model_or_tensors, limit; norm_type=2)

Scale all gradients by one factor, so that together they have a norm of at most `limit`. It returns
the norm that they had, as PyTorch's `clip_grad_norm_` does.
"""
function clip_grad_norm!(trained, limit::Real; norm_type::Real = 2)
    limit >= 0 || throw(ArgumentError("the limit may not be $limit"))
    gradients = Tensor[each for each in map(grad, _parameter_list(trained)) if each !== nothing]
    isempty(gradients) && return Tensor(0.0f0)
    return no_grad() do
        order, place = Float64(norm_type), device(gradients[1])
        norms = Tensor[
            aten_to_dtype_layout(aten_linalg_vector_norm(each, order); device = place)
            for each in gradients
        ]
        total = aten_linalg_vector_norm(aten_stack(norms), order)
        factor = aten_mul_Scalar(aten_reciprocal(aten_add_Scalar(total, 1.0e-6)), Float64(limit))
        factor = aten_clamp_max(factor, 1.0)
        for each in gradients
            aten_mul__Tensor(each, aten_to_dtype_layout(factor; device = device(each)))
        end
        total
    end
end
