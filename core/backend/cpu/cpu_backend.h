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
  Texts candidates(const Node& node) const override;

 private:
  Kernel bind_fast(const Node& node, std::string_view kernel,
                   PackedWeights& weights) const override;

  std::string hardware_;
  const Routines& routines_;
  const AmxRoutines* amx_;
  mutable Arena scratch_;
};

}  // namespace overpaint::cpu
