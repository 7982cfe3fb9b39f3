#pragma once

#include <string>

namespace overpaint {

/// "0.1.0, commit 1a2b3c4, LibTorch 2.11.0, CUDA 13.0". The build writes it.
std::string version_text();

}  // namespace overpaint
