#include "base/lines.h"

#include <QStringDecoder>

#include "base/errors.h"

namespace overpaint {

LineReader::LineReader(const fs::path& path) : file_(path) {}

LineReader::~LineReader() = default;

std::optional<std::string> LineReader::next() {
  std::optional<std::string> line;
  while (at_ < buffer_.size() || read_more()) {
    if (std::exchange(after_return_, false) && buffer_[at_] == '\n') {
      ++at_;
      continue;
    }
    if (!line) {
      line.emplace();
      ++number_;
    }
    const size_t end = std::min(buffer_.find_first_of("\r\n", at_), buffer_.size());
    line->append(buffer_, at_, end - at_);
    if (line->size() > kMaxLineBytes) throw InputError("", place(), " is over the limit of 1 MiB.");
    at_ = end + 1;
    if (end == buffer_.size()) continue;
    after_return_ = buffer_[end] == '\r';
    break;
  }
  if (line && line->find('\0') != std::string::npos) {
    throw InputError("", place(), " holds a zero byte, so it is not UTF-8 text.");
  }
  return line;
}

std::optional<std::string> LineReader::next_nonblank() {
  std::optional<std::string> line = next();
  while (line && trimmed(*line).empty()) line = next();
  return line;
}

std::string LineReader::place() const { return str("Line ", number_, " of ", file_.path()); }

bool LineReader::read_more() {
  constexpr int64_t kPiece = 1 << 16;
  buffer_.resize(std::min(kPiece, file_.size() - offset_));
  file_.read(offset_, buffer_.data(), std::ssize(buffer_));
  const bool is_start = std::exchange(offset_, offset_ + std::ssize(buffer_)) == 0;
  if (is_start && (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF"))) {
    utf16_ = std::make_unique<QStringDecoder>(QStringDecoder::Utf16);
  }
  if (utf16_) buffer_ = QString(utf16_->decode(QByteArrayView(buffer_))).toStdString();
  if (is_start) remove_prefix(buffer_, "\xEF\xBB\xBF");
  at_ = 0;
  return !buffer_.empty();
}

}  // namespace overpaint
