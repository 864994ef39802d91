#include <torch/optim/adam.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include "handles.h"
#include "shared.h"

struct torchart_optimizer {
  std::unique_ptr<torch::optim::Optimizer> value;
};

using namespace torchart;

namespace {

template <class Optimizer, class Options>
void give_optimizer(optimizer* result, const Options& options) {
  give(result, std::unique_ptr<torch::optim::Optimizer>(
                   new Optimizer(std::vector<at::Tensor>(), options)));
}

std::vector<torch::optim::OptimizerOptions*> all_options(optimizer self) {
  auto& chosen = *value_of(self, "self");
  std::vector<torch::optim::OptimizerOptions*> options{&chosen.defaults()};
  for (auto& group : chosen.param_groups()) options.push_back(&group.options());
  return options;
}

}  // namespace

void torchart::new_adam(optimizer* result, double learning_rate, double beta1, double beta2,
                        double weight_decay, double epsilon) {
  torch::optim::AdamOptions options(learning_rate);
  options.betas(std::make_tuple(beta1, beta2)).weight_decay(weight_decay).eps(epsilon);
  give_optimizer<torch::optim::Adam>(result, options);
}

int ato_rmsprop(optimizer* result, double learning_rate, double alpha, double epsilon,
                double weight_decay, double momentum, int centered) {
  return guarded(__func__, [&] {
    torch::optim::RMSpropOptions options(learning_rate);
    options.alpha(alpha).eps(epsilon).weight_decay(weight_decay);
    options.momentum(momentum).centered(centered != 0);
    give_optimizer<torch::optim::RMSprop>(result, options);
  });
}

int ato_sgd(optimizer* result, double learning_rate, double momentum, double dampening,
            double weight_decay, int nesterov) {
  return guarded(__func__, [&] {
    torch::optim::SGDOptions options(learning_rate);
    options.momentum(momentum).dampening(dampening).weight_decay(weight_decay);
    options.nesterov(nesterov != 0);
    give_optimizer<torch::optim::SGD>(result, options);
  });
}

int ato_add_parameters(optimizer self, const tensor* parameters, int count) {
  return guarded(__func__, [&] {
    auto& known = value_of(self, "self")->param_groups().at(0).params();
    const auto added = tensors_of(parameters, count, "parameters");
    for (const auto& parameter : added) {
      if (!parameter.defined()) fail("an undefined tensor cannot be optimized");
    }
    known.insert(known.end(), added.begin(), added.end());
  });
}

int ato_set_learning_rate(optimizer self, double learning_rate) {
  return guarded(__func__, [&] {
    for (auto* options : all_options(self)) options->set_lr(learning_rate);
  });
}

int ato_set_momentum(optimizer self, double momentum) {
  return guarded(__func__, [&] {
    for (auto* options : all_options(self)) {
      if (auto* adam = dynamic_cast<torch::optim::AdamOptions*>(options)) {
        adam->betas(std::make_tuple(momentum, std::get<1>(adam->betas())));
      } else if (auto* rmsprop = dynamic_cast<torch::optim::RMSpropOptions*>(options)) {
        rmsprop->momentum(momentum);
      } else {
        dynamic_cast<torch::optim::SGDOptions&>(*options).momentum(momentum);
      }
    }
    // RMSprop makes its buffer only if it has momentum at a parameter's first step.
    for (auto& entry : self->value->state()) {
      auto* state = dynamic_cast<torch::optim::RMSpropParamState*>(entry.second.get());
      if (state != nullptr && !state->momentum_buffer().defined()) {
        state->momentum_buffer(state->square_avg().clone().zero_());
      }
    }
  });
}

// Since 2.0 libtorch's own zero_grad drops the gradients, where clients expect zeros.
int ato_zero_grad(optimizer self) {
  return guarded(__func__, [&] {
    for (auto& group : value_of(self, "self")->param_groups()) {
      for (auto& parameter : group.params()) {
        if (parameter.grad().defined()) parameter.mutable_grad().detach_().zero_();
      }
    }
  });
}

int ato_step(optimizer self) {
  return guarded(__func__, [&] { value_of(self, "self")->step(); });
}

int ato_free(optimizer self) {
  return guarded(__func__, [&] { delete self; });
}
