#pragma once

#include <string>

namespace overpaint {

/// Cleans a caption as ftfy does in kohya's trainer: straightens quotes, expands ligatures and
/// full-width forms, removes control characters, and decodes the common HTML entities. Unlike ftfy,
/// this does not repair text that was decoded in the wrong encoding.
std::string cleaned_as_kohya(const std::string& caption);

}  // namespace overpaint
