#include "models/hub/download.h"

#include <openssl/evp.h>

#include <QFile>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint::hub {
namespace {

constexpr int kMaxFruitlessTries = 5;

std::string digest_of(const fs::path& path, bool git_blob, const std::stop_token& stop) {
  const ReadOnlyFile file(path);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), git_blob ? EVP_sha1() : EVP_sha256());
  std::string chunk = git_blob ? str("blob ", file.size(), '\0') : "";
  EVP_DigestUpdate(hash.get(), chunk.data(), chunk.size());
  for (int64_t at = 0; at < file.size(); at += kMebibyte) {
    throw_if_cancelled(stop);
    chunk.resize(std::min(kMebibyte, file.size() - at));
    file.read(at, chunk.data(), std::ssize(chunk));
    EVP_DigestUpdate(hash.get(), chunk.data(), chunk.size());
  }
  QByteArray digest(EVP_MD_CTX_get_size(hash.get()), '\0');
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest.toHex().toStdString();
}

class Transfer {
 public:
  Transfer(const RemoteFile& file, const fs::path& path, Observer& observer)
      : file_(file), path_(path), partial_(path), observer_(observer) {
    if (!partial_.open(QIODevice::Append | QIODevice::Unbuffered)) fail_to_write();
    if (partial_.size() > file.size) partial_.resize(0);
    const auto space = static_cast<int64_t>(fs::space(path).available);
    if (file.size - partial_.size() > space) {
      throw Error("The download of ", file.name, " needs ", bytes_text(file.size - partial_.size()),
                  ", and the disk of ", path.parent_path(), " has ", bytes_text(space), " free.");
    }
  }

  void run(Http& http) {
    int64_t furthest = partial_.size();
    for (int fruitless = 0; partial_.size() < file_.size;) {
      bool first_bytes = true;
      const Response response =
          http.get(file_.url, partial_.size(), [&](int status, const QByteArray& bytes) {
            // A server that ignores the range starts again from the top.
            if (std::exchange(first_bytes, false) && status != 206) partial_.resize(0);
            append(bytes);
          });
      if (partial_.size() >= file_.size) break;
      fruitless = partial_.size() > furthest ? 0 : fruitless + 1;
      furthest = std::max<int64_t>(furthest, partial_.size());
      const bool refused = response.status >= 400 && !response.is_transient();
      if (refused || fruitless == kMaxFruitlessTries) {
        throw Error("The download of ", file_.name, " stopped at ", bytes_text(partial_.size()),
                    " of ", bytes_text(file_.size), " (",
                    response.failure.empty() ? str("HTTP ", response.status) : response.failure,
                    "), and will go on from there next time.");
      }
      http.back_off(fruitless);
    }
  }

 private:
  void append(const QByteArray& bytes) {
    if (partial_.size() + bytes.size() > file_.size) {
      partial_.remove();
      throw Error("The hub sent more of ", file_.name, " than the ", file_.size, " bytes it has.");
    }
    if (partial_.write(bytes) != bytes.size()) fail_to_write();
    received_ += static_cast<double>(bytes.size());
    const int64_t done = partial_.size();
    if (stopwatch_.seconds() < next_report_ && done < file_.size) return;
    next_report_ = stopwatch_.seconds() + 0.2;
    observer_.progress({"download", file_.name, done, file_.size,
                        stopwatch_.seconds() * static_cast<double>(file_.size - done) / received_});
  }

  [[noreturn]] void fail_to_write() const {
    throw Error("Cannot write ", path_, ": ", partial_.errorString().toStdString(), ".");
  }

  const RemoteFile& file_;
  fs::path path_;
  QFile partial_;
  Observer& observer_;
  Stopwatch stopwatch_;
  double received_ = 0;
  double next_report_ = 0;
};

}  // namespace

void download(Http& http, const RemoteFile& file, const fs::path& destination, Observer& observer) {
  const fs::path partial = destination.string() + ".overpaint.incomplete";
  Transfer(file, partial, observer).run(http);
  if (digest_of(partial, file.digest.size() == 40, observer.stop()) != file.digest) {
    fs::remove(partial);
    throw Error("The download of ", file.name,
                " does not have the hash that the hub gives for it, and was discarded.");
  }
  move_into_place(partial, destination);
}

}  // namespace overpaint::hub
