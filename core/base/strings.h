#pragma once

#include <cstdint>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace overpaint {

/// Writes the parts one after another, the same in every locale. Paths come out quoted.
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

/// The shortest text that reads back as the same number.
std::string exact_text(double number);

/// "13 MB", "2.6 GB".
std::string bytes_text(int64_t bytes);

/// "8 s", "2 min 5 s".
std::string duration_text(double seconds);

}  // namespace overpaint
