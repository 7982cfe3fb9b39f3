#include "training/optimiser.h"

#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include <numbers>

namespace overpaint {

double learning_rate_at(int64_t step, const TrainRequest& settings) {
  constexpr double kWarmUp = 0.015;
  const double peak = settings.learning_rate.value();
  if (settings.lr_schedule == "constant") return peak;
  const double steps = settings.train_steps.value();
  const auto done = static_cast<double>(step - 1);
  if (settings.lr_schedule == "linear") return peak * (1 - done / steps);
  const double warm = std::min(1.0, (done + 1) / (kWarmUp * steps));
  return peak * warm * (1 + std::cos(std::numbers::pi * done / steps)) / 2;
}

Optimiser::Optimiser(const std::string& method, Adapter::Weights parameters)
    : is_adam_(method == "adamw"), parameters_(std::move(parameters)) {
  for (const auto& [name, parameter] : parameters_) {
    state_[name + ".mean"] = at::zeros_like(parameter);
    if (is_adam_) state_[name + ".square"] = at::zeros_like(parameter);
    parameter.requires_grad_();
  }
}

void Optimiser::step(int64_t number, double rate) {
  constexpr double kBeta1 = 0.5;
  constexpr double kBeta2 = 0.95;
  const c10::NoGradGuard no_gradient;
  const double bias_correction1 = 1 - std::pow(kBeta1, number);
  const double bias_correction2 = 1 - std::pow(kBeta2, number);
  for (const auto& [name, parameter] : parameters_) {
    const at::Tensor gradient = std::exchange(parameter.mutable_grad(), {});
    const at::Tensor& mean = state_.at(name + ".mean");
    if (!is_adam_) {
      parameter.sub_(mean.mul_(0.9).add_(gradient), rate);
      continue;
    }
    const at::Tensor& square = state_.at(name + ".square");
    mean.lerp_(gradient, 1 - kBeta1);
    square.mul_(kBeta2).addcmul_(gradient, gradient, 1 - kBeta2);
    parameter.mul_(1 - rate * 0.01)
        .addcdiv_(mean, square.div(bias_correction2).sqrt_().add_(1e-8), -rate / bias_correction1);
  }
}

}  // namespace overpaint
