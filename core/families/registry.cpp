#include "models/family.h"

// One line for each folder of families/, which defines `family()` in a namespace of its own name.
// Stable Diffusion stays last, because it also explains the files that no family runs.
// clang-format off
#define OVERPAINT_FAMILIES(FAMILY) \
  FAMILY(ddpm) \
  FAMILY(flow) \
  FAMILY(krea_2) \
  FAMILY(qwen_image_21) \
  FAMILY(z_image) \
  FAMILY(flux2_klein) \
  FAMILY(stable_diffusion)
// clang-format on

namespace overpaint {

#define OVERPAINT_DECLARE(name) \
  namespace name {              \
  const Family& family();       \
  }
OVERPAINT_FAMILIES(OVERPAINT_DECLARE)

std::span<const Family* const> families() {
#define OVERPAINT_LIST(name) &name::family(),
  static const std::vector<const Family*> all{OVERPAINT_FAMILIES(OVERPAINT_LIST)};
  return all;
}

}  // namespace overpaint
