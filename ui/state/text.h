#pragma once

#include <QString>

#include "base/strings.h"

namespace overpaint {

/// Converts UTF-8, as all of core/ uses it.
inline QString text_of(std::string_view text) {
  return QString::fromUtf8(text.data(), std::ssize(text));
}

inline QString capitalised(const QString& text) { return text.left(1).toUpper() + text.mid(1); }

/// Formats a number of bytes, such as "2.6 GB".
inline QString size_text(int64_t bytes) { return text_of(bytes_text(bytes)); }

/// `one` is such as "1 picture", and `many` such as "%L1 pictures".
inline QString count_text(int64_t count, const QString& one, const QString& many) {
  return count == 1 ? one : many.arg(count);
}

}  // namespace overpaint
