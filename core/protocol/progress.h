#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace overpaint {

struct Progress {
  /// download, scan, survey, embed, tune, prepare, train, save, load, text, encode, denoise or
  /// decode.
  std::string stage;
  /// The file or component concerned, if any.
  std::string subject = {};
  /// Counts bytes for a download and steps for denoising. A total of 0 means unknown.
  int64_t done = 0;
  int64_t total = 0;
  std::optional<double> seconds_left = {};

  /// Returns a text such as "Step 3 of 20, 8 s left".
  std::string text() const;
};

}  // namespace overpaint
