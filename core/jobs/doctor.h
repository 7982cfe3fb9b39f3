#pragma once

#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

/// This machine's devices, driver and libraries, how each kernel's check went, and each lack with
/// its remedy.
Json examine_machine();

/// Two sentences, on the cause and the remedy; empty if a GPU can be used.
std::string why_cpu();

/// Such as "cuda:0".
Texts usable_cards();

}  // namespace overpaint
