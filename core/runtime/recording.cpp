#include "runtime/recording.h"

#include "backend/gpu.h"
#include "backend/kernel_check.h"
#include "base/errors.h"

namespace overpaint {

std::optional<Recording> Recording::make(const Backend& backend,
                                         const std::function<Tensors(const Tensors&)>& step,
                                         const Tensors& inputs, const Tensors& expected) try {
  Gpu& gpu = *backend.recorder();
  const double tolerance = kernel_tolerance(backend.target().precision);
  for (const auto& [name, output] : expected) {
    if (!output.isfinite().all().item<bool>()) return std::nullopt;
  }
  // The graph's pool cannot use the memory that the previous run left in LibTorch's cache.
  gpu.release_unused();
  Recording made;
  made.inputs_ = inputs;
  made.replay_ = gpu.record([step, inputs, outputs = made.outputs_] { *outputs = step(inputs); });
  for (const auto& [name, output] : *made.outputs_) output.fill_(NAN);
  made.replay_();
  for (const auto& [name, output] : *made.outputs_) {
    const double error = relative_error(output, expected.at(name));
    if (error > tolerance) throw Error("its replay is off by ", error);
  }
  return made;
} catch (const std::exception& error) {
  if (!backend.recorder()->finish_work()) throw;
  const std::string cause = is_out_of_memory(error) ? "there is no room for it" : explain(error);
  backend.report_fallback(
      str("The step's CUDA graph fails (", cause, "), so its kernels are launched one by one."));
  return std::nullopt;
}

Tensors Recording::replay(const Tensors& inputs) const {
  for (const auto& [name, buffer] : inputs_) {
    const at::Tensor& given = inputs.at(name);
    TORCH_CHECK(given.sizes() == buffer.sizes(), "The network's input ", name,
                " has changed shape.");
    buffer.copy_(given);
  }
  replay_();
  Tensors outputs = *outputs_;
  for (auto& [name, output] : outputs) output = output.clone();
  return outputs;
}

}  // namespace overpaint
