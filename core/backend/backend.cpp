#include "backend/backend.h"

#include <torch/headeronly/version.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/kernel_check.h"
#include "backend/quantised_weight.h"
#include "backend/reference/reference.h"
#include "base/errors.h"
#include "weights/quantised.h"

namespace overpaint {

std::string base_name_of(std::string_view kernel) {
  return std::string(kernel.substr(0, kernel.find('/')));
}

bool takes_views(const Node& node, std::string_view kernel, Device device) {
  const auto* conv = node.as<op::Conv>();
  return device == Device::Cpu && kernel != kReferenceKernel &&
         (node.as<op::Concat>() || (conv && conv->is_same_3x3()));
}

std::string library_versions() {
  return "Overpaint " OVERPAINT_VERSION ", LibTorch " TORCH_VERSION;
}

std::vector<at::Tensor> attention_operands(std::span<const at::Tensor> inputs) {
  if (inputs.size() == 1) return inputs[0].chunk(3, -1);
  return {inputs.begin(), inputs.end()};
}

void Backend::report_fallback(const std::string& notice) const {
  if (std::ranges::count(fallbacks_, notice) == 0) fallbacks_.push_back(notice);
}

std::string Backend::conditions() const { return str(hardware(), ", ", library_versions()); }

std::string Backend::choose(const Node& node) const {
  for (const std::string& kernel : candidates(node)) {
    if (!is_rejected(kernel)) return kernel;
  }
  return kReferenceKernel;
}

bool Backend::can_run(const Node& node, const std::string& kernel) const {
  return kernel == kReferenceKernel ||
         (std::ranges::count(candidates(node), kernel) > 0 && !is_rejected(kernel));
}

Kernel Backend::bind(const Node& node, std::string_view kernel, PackedWeights& weights) const {
  if (kernel == kReferenceKernel) return reference_kernel(node, tensor_options(target_), weights);
  if (!reads_formats(node, base_name_of(kernel), weights.source()))
    return reference_kernel(node, tensor_options(target_), weights);
  if (Kernel bound = bind_fast(node, kernel, weights)) return bound;
  throw Error("There is no kernel ", kernel, " for the op ", node.info().name, " on ", hardware(),
              ".");
}

void Backend::check_kernels(const Graph& trial) {
  for (const Node& node : trial.nodes) {
    for (const std::string& kernel : candidates(node)) {
      if (kernel == base_name_of(kernel)) check(trial, node, kernel);
    }
  }
}

void Backend::check(const Graph& trial, const Node& node, const std::string& kernel) {
  passes(kernel, kernel, trial, node, seeded_weights(trial.weights(), 1));
}

bool Backend::reads_formats(const Node& node, const std::string& kernel,
                            const WeightSource& source) const {
  const auto* conv = node.as<op::Conv>();
  if (!conv || !stays_quantised(*conv, source)) return true;
  return std::ranges::all_of(conv->weight.sources(), [&](const Weight& part) {
    const QuantisedRows& layout = source.tensors.at(part.name).read.quantised->layout;
    const std::string title =
        str(kernel, " for ", name_of(layout.format), layout.rotation > 1 ? " with ConvRot" : "");
    if (faults_.contains(title)) return faults_.at(title).empty();
    const auto [trial, weights] = quantised_trial(layout);
    return passes(title, kernel, trial, trial.nodes.back(), weights);
  });
}

bool Backend::passes(const std::string& title, const std::string& kernel, const Graph& trial,
                     const Node& node, const WeightSource& weights) const {
  std::string& fault = faults_[title];
  if (!fault.empty()) return false;
  try {
    KernelTrial attempt(trial, node, target_, weights);
    const double error = attempt.error_of(bind_fast(node, kernel, attempt.weights()));
    if (error <= kernel_tolerance(target_.precision)) return true;
    fault = str("it is off by ", error);
  } catch (const std::exception& error) {
    const bool device_is_lost = recorder() && !recorder()->finish_work();
    if (device_is_lost || is_out_of_memory(error)) {
      faults_.erase(title);
      throw;
    }
    fault = explain(error);
  }
  report_fallback(str("The kernel ", title, " fails its check on ", hardware(), " (", fault,
                      "), so a slower one is used instead."));
  return false;
}

bool Backend::is_rejected(const std::string& kernel) const {
  const auto found = faults_.find(base_name_of(kernel));
  if (found == faults_.end()) throw Error("No op in trial_graph checks the kernel ", kernel, ".");
  return !found->second.empty();
}

std::unique_ptr<Backend> make_backend(const Target& target) {
  if (target.eager) return std::make_unique<Backend>(target);
  if (target.device == Device::Cuda) return std::make_unique<cuda::CudaBackend>(target, *gpu());
  return std::make_unique<cpu::CpuBackend>(target, cpu::best_instruction_set());
}

}  // namespace overpaint
