#include "backend/backend.h"

#include <torch/headeronly/version.h>

#include <iostream>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/kernel_check.h"
#include "backend/reference/reference.h"
#include "base/errors.h"

namespace overpaint {

std::string family_of(const std::string& kernel) { return kernel.substr(0, kernel.find('/')); }

int parameter_of(const std::string& kernel, int usual) {
  const size_t slash = kernel.find('/');
  return slash == std::string::npos ? usual : std::stoi(kernel.substr(slash + 1));
}

std::string library_versions() {
  return "Overpaint " OVERPAINT_VERSION ", LibTorch " TORCH_VERSION;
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
         (!is_rejected(kernel) && std::ranges::count(candidates(node), kernel) > 0);
}

Kernel Backend::bind(const Node& node, const std::string&, PackedWeights& weights) const {
  return reference_kernel(node, tensor_options(target_), weights);
}

void Backend::check(const Graph& trial, const Node& node, const std::string& kernel) {
  std::string& fault = faults_[kernel];
  if (!fault.empty()) return;
  try {
    KernelTrial attempt(trial, node, target_);
    const double error = attempt.error_of(bind(node, kernel, attempt.weights()));
    if (error <= kernel_tolerance(target_.precision)) return;
    fault = str("it is off by ", error);
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw;
    fault = explain(error);
  }
  std::cerr << "The kernel " << kernel << " fails its check on " << hardware() << " (" << fault
            << "), so LibTorch's is used instead.\n";
}

bool Backend::is_rejected(const std::string& kernel) const {
  const auto found = faults_.find(family_of(kernel));
  return found != faults_.end() && !found->second.empty();
}

std::unique_ptr<Backend> make_backend(const Target& target) {
  if (target.eager) return std::make_unique<Backend>(target);
  if (target.device == Device::Cuda) return std::make_unique<cuda::CudaBackend>(target, *gpu());
  return std::make_unique<cpu::CpuBackend>(target, cpu::best_instruction_set());
}

}  // namespace overpaint
