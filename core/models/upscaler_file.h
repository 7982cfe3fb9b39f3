// Recognises the files of upscalers, and brings their weights into one form.
#pragma once

#include "models/library/identity.h"
#include "nets/upscalers.h"
#include "runtime/network_spec.h"
#include "settings/request.h"

namespace overpaint {

struct UpscalerFile {
  UpscalerConfig config;
  NetworkSpec network;
  /// Notices on tensors that are not used.
  Texts remarks = {};
};

/// Returns nothing for a file that is no upscaler. Throws InputError, naming its architecture, for
/// one that Overpaint does not run.
std::optional<Identity> identify_upscaler(const WeightSource& file);

/// Reads no weights. The network takes levels from 0 to 255, which are exact in bf16, or for a SPAN
/// those less its mean. Throws InputError.
UpscalerFile read_upscaler(const WeightSource& file);

}  // namespace overpaint
