#pragma once

#include "backend/arena.h"
#include "backend/backend.h"
#include "backend/cpu/instruction_sets.h"

namespace overpaint::cpu {

/// Our own kernels, for one instruction set.
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Target& target, const InstructionSet& instructions);

  std::string hardware() const override { return hardware_; }
  std::string conditions() const override;
  void release_scratch() const override { scratch_.release(); }
  std::vector<std::string> candidates(const Node& node) const override;
  Kernel bind(const Node& node, const std::string& kernel, PackedWeights& weights) const override;

 private:
  std::string hardware_;
  const Routines& routines_;
  mutable Arena scratch_;
};

}  // namespace overpaint::cpu
