#pragma once

#include "base/json.h"

namespace overpaint {

/// This machine's devices, driver and libraries, how each kernel's check went, and each lack with
/// its remedy.
Json examine_machine();

}  // namespace overpaint
