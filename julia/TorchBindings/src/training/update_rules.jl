# Each rule calls the operators that PyTorch does, in its order, so that both round alike.

for name in (:SGD, :Adam, :AdamW)
    @eval struct $name <: AbstractOptimizer
        param_groups::Vector{_Table}
        state::IdDict{Tensor, _Table}
    end
end

"""
    SGD(model_or_tensors; lr=1e-3, momentum=0, dampening=0, weight_decay=0, nesterov=false, maximize=false)

PyTorch's `torch.optim.SGD`. It also takes groups, as `[(params=a, lr=0.1), (params=b,)]`.
"""
SGD(trained; keywords...) = _new_optimizer(SGD, trained, keywords)

"""
    Adam(model_or_tensors; lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=0, amsgrad=false, maximize=false)

PyTorch's `torch.optim.Adam`. It also takes groups, as `[(params=a, lr=0.1), (params=b,)]`.
"""
Adam(trained; keywords...) = _new_optimizer(Adam, trained, keywords)

"""
    AdamW(model_or_tensors; lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=1e-2, amsgrad=false, maximize=false)

PyTorch's `torch.optim.AdamW`. It also takes groups, as `[(params=a, lr=0.1), (params=b,)]`.
"""
AdamW(trained; keywords...) = _new_optimizer(AdamW, trained, keywords)

# foreach, fused and capturable only choose among PyTorch's ways to the same result.
function _defaults(kind::Type)
    settings = _Table()
    settings["lr"], settings["weight_decay"] = 1.0e-3, kind === AdamW ? 1.0e-2 : 0
    settings["maximize"] = settings["differentiable"] = false
    settings["foreach"] = settings["fused"] = nothing
    if kind === SGD
        settings["momentum"], settings["dampening"], settings["nesterov"] = 0, 0, false
    else
        settings["betas"], settings["eps"], settings["amsgrad"] = (0.9, 0.999), 1.0e-8, false
        settings["capturable"], settings["decoupled_weight_decay"] = false, kind === AdamW
    end
    return settings
end

_is_of_kind(kind::Type, group::_Table) = haskey(group, kind === SGD ? "nesterov" : "amsgrad")

function _check_settings(::Type{SGD}, group::_Table)
    _require_settings(group, ("lr", "momentum", "weight_decay"))
    !_is_set(group, "nesterov") ||
        _is_set(group, "momentum") && !_is_set(group, "dampening") ||
        throw(ArgumentError("nesterov needs a momentum, and no dampening"))
    return nothing
end

function _check_settings(kind::Type, group::_Table)
    _require_settings(group, ("lr", "eps", "weight_decay"))
    betas = group["betas"]
    length(betas) == 2 && 0 <= Float64(betas[1]) < 1 && 0 <= Float64(betas[2]) < 1 ||
        throw(ArgumentError("betas have to be two numbers from 0 to less than 1, and not $betas"))
    kind === AdamW && (group["decoupled_weight_decay"] = true)
    return nothing
end

function _check_state(kind::Type, group::_Table, state::_Table)
    kind === SGD ||
        isempty(state) ||
        haskey(state, "step") && haskey(state, "exp_avg") && haskey(state, "exp_avg_sq") ||
        throw(ArgumentError("the state lacks a step or an average of $(nameof(kind))'s"))
    return nothing
end

"Note a tensor that can be freed after the update, and return it."
_spent!(spent::Vector{Tensor}, tensor::Tensor) = push!(spent, tensor)[end]

# libtorch would round a Scalar to a half-precision tensor's type first, and Python gives it none.
function _scaled!(spent::Vector{Tensor}, tensor::Tensor, factor::Float64)
    return _spent!(
        spent,
        aten_mul__Tensor(tensor, _spent!(spent, aten_scalar_tensor(factor; dtype = Float64))),
    )
end

function _update!(
    ::SGD,
    group::_Table,
    state::_Table,
    tensor::Tensor,
    gradient::Tensor,
    spent::Vector{Tensor},
)
    decay, momentum = _setting(group, "weight_decay"), _setting(group, "momentum")
    decay == 0 || (gradient = _spent!(spent, aten_add_Tensor(gradient, tensor; alpha = decay)))
    if momentum != 0
        if haskey(state, "momentum_buffer")
            velocity = _scaled!(spent, state["momentum_buffer"]::Tensor, momentum)
            _spent!(
                spent,
                aten_add__Tensor(velocity, gradient; alpha = 1 - _setting(group, "dampening")),
            )
        else
            velocity = state["momentum_buffer"] = aten_clone(gradient)
        end
        gradient = _is_set(group, "nesterov") ?
            _spent!(spent, aten_add_Tensor(gradient, velocity; alpha = momentum)) :
            velocity
    end
    return _spent!(spent, aten_add__Tensor(tensor, gradient; alpha = -_setting(group, "lr")))
end

function _update!(
    ::Union{Adam, AdamW},
    group::_Table,
    state::_Table,
    tensor::Tensor,
    gradient::Tensor,
    spent::Vector{Tensor},
)
    _facts(gradient).storage == C_NULL && throw(ArgumentError("only SGD takes sparse gradients"))
    rate, decay = _setting(group, "lr"), _setting(group, "weight_decay")
    if decay != 0 && _is_set(group, "decoupled_weight_decay")
        _scaled!(spent, tensor, 1 - rate * decay)
    elseif decay != 0
        gradient = _spent!(spent, aten_add_Tensor(gradient, tensor; alpha = decay))
    end
    is_complex = eltype(tensor) <: Complex
    as_real = each::Tensor -> is_complex ? _spent!(spent, aten_view_as_real(each)) : each
    average = name::String -> as_real(get!(() -> aten_zeros_like(tensor), state, name)::Tensor)
    step = state["step"] = get(state, "step", 0)::Int + 1
    beta1, beta2 = Float64(group["betas"][1])::Float64, Float64(group["betas"][2])::Float64
    mean, squares, slope = average("exp_avg"), average("exp_avg_sq"), as_real(gradient)
    _spent!(spent, aten_lerp__Scalar(mean, slope, 1 - beta1))
    _spent!(spent, aten_addcmul_(_scaled!(spent, squares, beta2), slope, slope; value = 1 - beta2))
    if _is_set(group, "amsgrad")
        squares = _spent!(spent, aten_clamp_min__Tensor(average("max_exp_avg_sq"), squares))
    end
    scale = _spent!(spent, aten_sqrt(squares))
    _spent!(spent, aten_div__Scalar(scale, sqrt(1 - beta2^Float64(step))))
    _spent!(spent, aten_add__Scalar(scale, _setting(group, "eps")))
    return _spent!(
        spent,
        aten_addcdiv_(as_real(tensor), mean, scale; value = -rate / (1 - beta1^Float64(step))),
    )
end
