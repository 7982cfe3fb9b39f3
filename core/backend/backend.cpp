#include "backend/backend.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/reference/reference.h"

namespace overpaint {

Kernel Backend::bind(const Node& node, const std::string&, PackedWeights& weights) const {
  return reference_kernel(node, tensor_options(target_), weights);
}

std::unique_ptr<Backend> make_backend(const Target& target) {
  if (target.eager || target.device != Device::Cpu) return std::make_unique<Backend>(target);
  return std::make_unique<cpu::CpuBackend>(target, cpu::best_instruction_set());
}

}  // namespace overpaint
