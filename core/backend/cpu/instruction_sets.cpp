#include "backend/cpu/instruction_sets.h"

#include <array>
#include <cstdlib>

#include "base/errors.h"
#include "base/system.h"

namespace overpaint::cpu {

std::span<const InstructionSet> instruction_sets() {
  static const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  static const bool avx512 =
      avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  static const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
  static const bool bf16 = vnni && __builtin_cpu_supports("avx512bf16");
  static const bool amx = bf16 && enable_amx();
  static const std::array<InstructionSet, 6> sets{
      {{"amx", &kAvx512Bf16Routines, amx, true, &kAmxRoutines},
       {"avx512_bf16", &kAvx512Bf16Routines, bf16, true},
       {"avx512_vnni", &kAvx512VnniRoutines, vnni},
       {"avx512", &kAvx512Routines, avx512},
       {"avx2", &kAvx2Routines, avx2},
       {"portable", &kPortableRoutines, true}}};
  return sets;
}

const InstructionSet& best_instruction_set() {
  const char* variable = std::getenv("OVERPAINT_CPU");
  const std::string_view wanted = variable ? variable : "";
  std::vector<std::string_view> available;
  for (const InstructionSet& set : instruction_sets()) {
    if (!set.available) continue;
    if (wanted.empty() || wanted == set.name) return set;
    available.push_back(set.name);
  }
  throw InputError("OVERPAINT_CPU is ", wanted, ", but this processor runs only ", join(available),
                   ".");
}

}  // namespace overpaint::cpu
