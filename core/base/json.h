#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace overpaint {

using Json = nlohmann::json;

constexpr int kMaxJsonDepth = 64;

/// Throws InputError, naming `origin`, if the text is malformed or nested too deeply.
/// Python's bare Infinity and NaN read as null.
Json parse_json(std::string_view text, const std::string& origin);

/// Bytes that are not UTF-8, as a file name may hold, become U+FFFD.
std::string json_text(const Json& value);
/// The same, but a string is itself, without quotes.
std::string bare_text(const Json& value);
/// The same as `json_text`, laid out for people to read.
std::string json_file_text(const Json& value);

}  // namespace overpaint
