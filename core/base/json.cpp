#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace overpaint {
namespace {

/// Rewrites Python's Infinity and NaN as null, and checks the nesting depth. Strings are skipped.
std::string standardise(std::string_view text, const std::string& origin) {
  std::string result;
  result.reserve(text.size());
  bool quoted = false;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (quoted) {
      result += next;
      if (next == '\\' && at + 1 < text.size()) result += text[++at];
      quoted = next != '"';
      continue;
    }
    quoted = next == '"';
    if (next == ']' || next == '}') --depth;
    if ((next == '[' || next == '{') && ++depth > kMaxJsonDepth) {
      throw InputError("The JSON in ", origin, " is nested deeper than the limit of ",
                       kMaxJsonDepth, ".");
    }
    size_t word_size = 0;
    for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
      if (text.substr(at).starts_with(word)) word_size = word.size();
    }
    if (word_size == 0) {
      result += next;
    } else {
      result += "null";
      at += word_size - 1;
    }
  }
  return result;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& origin) {
  try {
    return Json::parse(standardise(text, origin));
  } catch (const Json::exception& error) {
    const std::string_view detail = error.what();
    throw InputError("The JSON in ", origin,
                     " is not valid: ", detail.substr(detail.find("] ") + 2, 160), ".");
  }
}

std::string json_file_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string bare_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : json_text(value);
}

}  // namespace overpaint
