// Adam, RMSprop and SGD, with PyTorch's formulas. The headers of libtorch's own optimizers bring in
// every operator, and take longer to compile than all the rest of the wrapper.
#include <ATen/core/grad_mode.h>

#include <cmath>

#include "handles.h"
#include "shared.h"

namespace torchart {

// A parameter, and the running averages that a rule keeps for it.
struct Trained {
  at::Tensor value, velocity, squares, mean;
  int64_t steps = 0;

  at::Tensor& started(at::Tensor& average) const {
    if (!average.defined()) average = value.clone().zero_();
    return average;
  }
};

struct UpdateRule {
  virtual ~UpdateRule() = default;
  // `gradient` has the weight decay in it already.
  virtual void update(Trained& parameter, const at::Tensor& gradient) const = 0;

  double learning_rate = 0, momentum = 0, weight_decay = 0;
};

}  // namespace torchart

struct torchart_optimizer {
  std::unique_ptr<torchart::UpdateRule> value;
  std::vector<torchart::Trained> parameters = {};
};

using namespace torchart;

namespace {

double non_negative(double value, const char* what) {
  if (!(value >= 0)) fail(std::string(what) + " may not be " + std::to_string(value));
  return value;
}

double fraction(double value, const char* what) {
  if (!(value < 1)) fail(std::string(what) + " has to be less than 1");
  return non_negative(value, what);
}

// std::pow would need glibc 2.29.
double power(double base, int64_t exponent) {
  return exponent == 0 ? 1 : power(base * base, exponent / 2) * (exponent % 2 == 1 ? base : 1);
}

void require_dense(const at::Tensor& gradient) {
  if (gradient.is_sparse()) fail("only SGD takes sparse gradients");
}

struct Adam : UpdateRule {
  double beta2, epsilon;

  Adam(double beta2, double epsilon)
      : beta2(fraction(beta2, "beta2")), epsilon(non_negative(epsilon, "epsilon")) {}

  void update(Trained& p, const at::Tensor& gradient) const override {
    require_dense(gradient);
    ++p.steps;
    p.started(p.velocity).mul_(momentum).add_(gradient, 1 - momentum);
    p.started(p.squares).mul_(beta2).addcmul_(gradient, gradient, 1 - beta2);
    const auto scale = p.squares.sqrt().div_(std::sqrt(1 - power(beta2, p.steps))).add_(epsilon);
    p.value.addcdiv_(p.velocity, scale, -learning_rate / (1 - power(momentum, p.steps)));
  }
};

struct RmsProp : UpdateRule {
  double alpha, epsilon;
  bool centered;

  RmsProp(double alpha, double epsilon, bool centered)
      : alpha(non_negative(alpha, "alpha")),
        epsilon(non_negative(epsilon, "epsilon")),
        centered(centered) {}

  void update(Trained& p, const at::Tensor& gradient) const override {
    require_dense(gradient);
    at::Tensor variance = p.started(p.squares).mul_(alpha).addcmul_(gradient, gradient, 1 - alpha);
    if (centered) {
      p.started(p.mean).mul_(alpha).add_(gradient, 1 - alpha);
      variance = variance.addcmul(p.mean, p.mean, -1);
    }
    const auto scale = variance.sqrt().add_(epsilon);
    if (momentum > 0) {
      p.value.add_(p.started(p.velocity).mul_(momentum).addcdiv_(gradient, scale), -learning_rate);
    } else {
      p.value.addcdiv_(gradient, scale, -learning_rate);
    }
  }
};

struct Sgd : UpdateRule {
  double dampening;
  bool nesterov;

  Sgd(double dampening, bool nesterov) : dampening(dampening), nesterov(nesterov) {}

  void update(Trained& p, const at::Tensor& gradient) const override {
    at::Tensor direction = gradient;
    if (momentum != 0) {
      p.velocity = p.velocity.defined() ? p.velocity.mul_(momentum).add_(gradient, 1 - dampening)
                                        : gradient.clone();
      direction = nesterov ? gradient.add(p.velocity, momentum) : p.velocity;
    }
    p.value.add_(direction, -learning_rate);
  }
};

void give_optimizer(optimizer* result, UpdateRule* made, double learning_rate, double momentum,
                    double weight_decay) {
  std::unique_ptr<UpdateRule> rule(made);
  rule->learning_rate = non_negative(learning_rate, "the learning rate");
  rule->momentum = non_negative(momentum, "the momentum");
  rule->weight_decay = non_negative(weight_decay, "the weight decay");
  give(result, std::move(rule));
}

}  // namespace

void torchart::new_adam(optimizer* result, double learning_rate, double beta1, double beta2,
                        double weight_decay, double epsilon) {
  fraction(beta1, "beta1");
  give_optimizer(result, new Adam(beta2, epsilon), learning_rate, beta1, weight_decay);
}

int ato_rmsprop(optimizer* result, double learning_rate, double alpha, double epsilon,
                double weight_decay, double momentum, int centered) {
  return guarded(__func__, [&] {
    give_optimizer(result, new RmsProp(alpha, epsilon, centered != 0), learning_rate, momentum,
                   weight_decay);
  });
}

int ato_sgd(optimizer* result, double learning_rate, double momentum, double dampening,
            double weight_decay, int nesterov) {
  return guarded(__func__, [&] {
    if (nesterov != 0 && !(momentum > 0 && dampening == 0)) {
      fail("Nesterov's method needs a momentum, and no dampening");
    }
    give_optimizer(result, new Sgd(dampening, nesterov != 0), learning_rate, momentum, weight_decay);
  });
}

int ato_add_parameters(optimizer self, const tensor* parameters, int count) {
  return guarded(__func__, [&] {
    auto& known = require(self, "self")->parameters;
    const auto added = tensors_of(parameters, count, "parameters");
    for (const auto& parameter : added) {
      if (!parameter.defined()) fail("an undefined tensor cannot be optimized");
    }
    for (const auto& parameter : added) known.push_back({parameter, {}, {}, {}});
  });
}

int ato_set_learning_rate(optimizer self, double learning_rate) {
  return guarded(__func__, [&] { value_of(self, "self")->learning_rate = learning_rate; });
}

int ato_set_momentum(optimizer self, double momentum) {
  return guarded(__func__, [&] { value_of(self, "self")->momentum = momentum; });
}

// Clients expect zeros, as before libtorch 2.0, and not gradients that are gone.
int ato_zero_grad(optimizer self) {
  return guarded(__func__, [&] {
    for (auto& parameter : require(self, "self")->parameters) {
      if (parameter.value.grad().defined()) parameter.value.mutable_grad().detach_().zero_();
    }
  });
}

int ato_step(optimizer self) {
  return guarded(__func__, [&] {
    const UpdateRule& rule = *value_of(self, "self");
    at::NoGradGuard no_grad;
    for (auto& parameter : self->parameters) {
      const at::Tensor gradient = parameter.value.grad();
      if (!gradient.defined()) continue;
      const bool decays = rule.weight_decay != 0;
      rule.update(parameter, decays ? gradient.add(parameter.value, rule.weight_decay) : gradient);
    }
  });
}

int ato_free(optimizer self) {
  return guarded(__func__, [&] { delete self; });
}
