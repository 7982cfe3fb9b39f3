#pragma once

#include <cstdint>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace overpaint {

/// Concatenates its arguments as a stream prints them, in the C locale. Paths come out quoted.
template <class... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return std::move(stream).str();
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string joined;
  bool first = true;
  for (const auto& item : items) {
    joined += str(first ? "" : separator, item);
    first = false;
  }
  return joined;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Each of these edits `text` in place, and returns false if the part was not found.
bool remove_prefix(std::string& text, std::string_view prefix);
bool remove_suffix(std::string& text, std::string_view suffix);
bool replace_first(std::string& text, std::string_view part, std::string_view replacement);

std::string_view trimmed(std::string_view text);
bool is_utf8(std::string_view text);
std::string lower_case(std::string_view text);
/// Lower-cases the text, and replaces each run of characters other than a-z and 0-9 by a dash.
std::string file_safe_name(std::string_view text);
std::string sha256_text(std::string_view bytes);

/// Parses the whole text as a finite number. The decimal separator is "." in every locale.
std::optional<double> parse_number(std::string_view text);

/// Returns "ink" for "ink:0.7". A colon that is not followed by a number is part of the name.
std::string without_weight(const std::string& text);

/// Replaces control characters by spaces, so that the text is safe to print on a terminal.
std::string printable(std::string text);

/// Formats a count with its noun: "1 tensor", "3 tensors".
std::string counted(size_t count, std::string_view noun);

/// The shortest text that reads back as the same number.
std::string exact_text(double number);

/// Formats a size for messages: "13 MB", "2.6 GB".
std::string bytes_text(int64_t bytes);

/// Formats a duration for messages: "8 s", "2 min 5 s".
std::string duration_text(double seconds);

}  // namespace overpaint
