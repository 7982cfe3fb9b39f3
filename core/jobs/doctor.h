#pragma once

#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

/// Reports this machine's devices, driver and libraries, the result of each kernel's check, and
/// each problem with its remedy.
Json examine_machine();

/// Says why no GPU can be used, and what to do about it; empty if a GPU can be used.
std::string why_cpu();

/// The device names of the GPUs that can be used, such as "cuda:0".
Texts usable_cards();

}  // namespace overpaint
