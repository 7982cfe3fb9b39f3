#pragma once

#include <span>
#include <string_view>

#include "backend/cpu/simd/routines.h"

namespace overpaint::cpu {

struct InstructionSet {
  std::string_view name;
  const RoutineTables* routines = nullptr;
  /// True if this processor has the instructions.
  bool available = false;
  /// True if bf16 is faster than fp32, and not merely emulated.
  bool native_bf16 = false;
  /// Null without a matrix unit.
  const AmxRoutines* amx = nullptr;
};

/// Every instruction set that the program was built for, the fastest first.
std::span<const InstructionSet> instruction_sets();

/// The fastest available instruction set, or the one that the variable OVERPAINT_CPU names.
const InstructionSet& best_instruction_set();

}  // namespace overpaint::cpu
