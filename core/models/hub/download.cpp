#include "models/hub/download.h"

#include <QFile>

#include "base/content_hash.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint::hub {
namespace {

/// How many requests in a row may bring no new bytes before the download fails.
constexpr int kMaxStalledTries = 5;

class Transfer {
 public:
  Transfer(const RemoteFile& file, const fs::path& path, Observer& observer)
      : file_(file), size_(file.size), path_(path), partial_(path), observer_(observer) {
    if (!partial_.open(QIODevice::Append | QIODevice::Unbuffered)) fail_to_write();
    if (size_ && partial_.size() > *size_) partial_.resize(0);
    require_space();
  }

  void run(Http& http) {
    int64_t furthest = partial_.size();
    for (int stalled = 0; !has_every_byte();) {
      bool first_bytes = true;
      const Response response =
          http.get(file_.url, partial_.size(), [&](const Response& start, const QByteArray& bytes) {
            if (std::exchange(first_bytes, false)) begin(start);
            append(bytes);
          });
      // If the size is unknown, a complete response or "416 Range Not Satisfiable" marks the end.
      const bool has_ended =
          (response.status / 100 == 2 && response.failure.empty()) || response.status == 416;
      if (has_every_byte() || (!size_ && has_ended)) break;
      stalled = partial_.size() > furthest ? 0 : stalled + 1;
      furthest = std::max<int64_t>(furthest, partial_.size());
      const bool refused = response.status >= 400 && !response.is_transient();
      if (refused || stalled == kMaxStalledTries) {
        throw Error("The download of ", file_.name, " stopped at ", bytes_text(partial_.size()),
                    size_ ? " of " + bytes_text(*size_) : "", " (",
                    response.failure.empty() ? str("HTTP ", response.status) : response.failure,
                    "), and will go on from there next time.");
      }
      http.back_off(response, stalled);
    }
  }

 private:
  bool has_every_byte() const { return size_ && partial_.size() >= *size_; }

  void begin(const Response& start) {
    // A server that ignores the Range header sends the file from its start.
    if (start.status != 206) partial_.resize(0);
    const int64_t length = start.headers["content-length"].toLongLong();
    if (size_ || length <= 0) return;
    size_ = partial_.size() + length;
    require_space();
  }

  void require_space() const {
    const auto space = static_cast<int64_t>(fs::space(path_).available);
    if (!size_ || *size_ - partial_.size() <= space) return;
    throw Error("The download of ", file_.name, " needs ", bytes_text(*size_ - partial_.size()),
                ", and the disk of ", path_.parent_path(), " has ", bytes_text(space), " free.");
  }

  void append(const QByteArray& bytes) {
    if (size_ && partial_.size() + bytes.size() > *size_) {
      partial_.remove();
      throw Error("The hub sent more of ", file_.name, " than the ", *size_, " bytes it has.");
    }
    // A short write reports no error, so keep writing until a call fails with the reason.
    for (qint64 at = 0, count = 0; at < bytes.size(); at += count) {
      count = partial_.write(bytes.constData() + at, bytes.size() - at);
      if (count <= 0) fail_to_write();
    }
    received_ += static_cast<double>(bytes.size());
    if (stopwatch_.seconds() < next_report_ && !has_every_byte()) return;
    next_report_ = stopwatch_.seconds() + 0.2;
    const int64_t done = partial_.size();
    Progress progress{"download", file_.name, done, size_.value_or(done)};
    if (size_)
      progress.seconds_left = stopwatch_.seconds() * static_cast<double>(*size_ - done) / received_;
    observer_.progress(progress);
  }

  [[noreturn]] void fail_to_write() const {
    throw Error("Cannot write ", path_, ": ", partial_.errorString().toStdString(), ".");
  }

  const RemoteFile& file_;
  std::optional<int64_t> size_;
  fs::path path_;
  QFile partial_;
  Observer& observer_;
  Stopwatch stopwatch_;
  double received_ = 0;
  double next_report_ = 0;
};

}  // namespace

bool has_digest(const fs::path& path, const std::string& digest, const std::stop_token& stop) {
  const ReadOnlyFile file(path);
  const std::string git_header = str("blob ", file.size(), '\0');
  if (digest.size() == 40) return hash_file(file, "SHA1", git_header, 0, stop) == digest;
  return hash_file(file, "SHA256", "", 0, stop) == digest ||
         hash_file(file, "SHA256", git_header, 0, stop) == digest;
}

void download(Http& http, const RemoteFile& file, const fs::path& destination, Observer& observer) {
  const fs::path partial = destination.string() + ".overpaint.incomplete";
  Transfer(file, partial, observer).run(http);
  if (!has_digest(partial, file.digest, observer.stop())) {
    fs::remove(partial);
    throw Error("The download of ", file.name,
                " does not have the hash that the hub gives for it, and was discarded.");
  }
  move_into_place(partial, destination);
}

}  // namespace overpaint::hub
