#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace overpaint {

using Json = nlohmann::json;

constexpr int kMaxJsonDepth = 64;

/// Parses JSON, reading Python's bare Infinity and NaN as null. Throws InputError, naming `origin`,
/// if the text is malformed or nested too deeply.
Json parse_json(std::string_view text, const std::string& origin);

/// Returns compact JSON. Invalid UTF-8, which a file name may hold, becomes U+FFFD.
std::string json_text(const Json& value);
/// Like `json_text`, but returns a string value without quotes or escapes.
std::string bare_text(const Json& value);
/// Like `json_text`, but indented and with a final newline.
std::string json_file_text(const Json& value);

}  // namespace overpaint
