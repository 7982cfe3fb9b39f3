#pragma once

#include <span>
#include <string_view>

#include "backend/cpu/simd/routines.h"

namespace overpaint::cpu {

struct InstructionSet {
  std::string_view name;
  const RoutineTables* routines = nullptr;
  /// Whether this processor can run it.
  bool available = false;
  /// Whether bf16 is faster than fp32 with it, rather than merely possible.
  bool native_bf16 = false;
};

/// All that the program was built with, the fastest first.
std::span<const InstructionSet> instruction_sets();

/// The fastest available, or the one that the variable OVERPAINT_CPU names.
const InstructionSet& best_instruction_set();

}  // namespace overpaint::cpu
