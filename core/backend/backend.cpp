#include "backend/backend.h"

#include <iostream>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/kernel_check.h"
#include "backend/reference/reference.h"
#include "base/errors.h"

namespace overpaint {

Kernel Backend::bind(const Node& node, const std::string&, PackedWeights& weights) const {
  return reference_kernel(node, tensor_options(target_), weights);
}

void Backend::check(const Graph& trial, const Node& node, const std::string& kernel) {
  std::string& fault = faults_[kernel];
  if (!fault.empty()) return;
  try {
    const double error = kernel_error(
        trial, node, target_, [&](PackedWeights& weights) { return bind(node, kernel, weights); });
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
  const auto found = faults_.find(kernel);
  return found != faults_.end() && !found->second.empty();
}

std::unique_ptr<Backend> make_backend(const Target& target) {
  if (target.eager) return std::make_unique<Backend>(target);
  if (target.device == Device::Cuda) return std::make_unique<cuda::CudaBackend>(target, *gpu());
  return std::make_unique<cpu::CpuBackend>(target, cpu::best_instruction_set());
}

}  // namespace overpaint
