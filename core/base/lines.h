#pragma once

#include <memory>

#include "base/files.h"
#include "base/system.h"

class QStringDecoder;

namespace overpaint {

/// A text file of any size, line by line. It may have a byte-order mark, UTF-16's included, and any
/// line ending. Bytes that are not UTF-8 pass through. Throws InputError.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = size_t{1} << 20;

  explicit LineReader(const fs::path& path);
  ~LineReader();

  std::optional<std::string> next();
  /// "Line 3 of "list.txt"", for the last one read.
  std::string place() const;

 private:
  bool read_more();

  ReadOnlyFile file_;
  std::unique_ptr<QStringDecoder> utf16_;
  std::string buffer_;
  size_t at_ = 0;
  int64_t offset_ = 0;
  int64_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace overpaint
