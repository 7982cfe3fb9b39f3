#pragma once

#include <memory>

#include "base/files.h"
#include "base/system.h"

class QStringDecoder;

namespace overpaint {

/// Reads a text file of any size line by line. Accepts any line ending, and a UTF-8 or UTF-16
/// byte-order mark. Invalid UTF-8 is passed on unchanged. Throws InputError.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = size_t{1} << 20;

  explicit LineReader(const fs::path& path);
  ~LineReader();

  std::optional<std::string> next();
  /// Like `next`, but skips lines that hold only white space.
  std::optional<std::string> next_nonblank();
  /// Names the last line read, for messages: Line 3 of "list.txt".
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
