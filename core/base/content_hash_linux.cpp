#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <QByteArray>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/content_hash.h"
#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

/// Returns a text that changes whenever the file does. Unlike `file_stamp`, it notices a copy that
/// keeps the old size and modification time, since no program can set a file's ctime.
std::string state_of(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError("Cannot read ", path, ": ", cause, ".");
  }
  return str(status.st_ino, "-", status.st_size, "-", status.st_mtim.tv_sec, ".",
             status.st_mtim.tv_nsec, "-", status.st_ctim.tv_sec, ".", status.st_ctim.tv_nsec);
}

std::string hash_with_disk_cache(const ReadOnlyFile& file, int64_t start, const std::string& state,
                                 const std::stop_token& stop) {
  constexpr int64_t kDigits = int64_t{2} * SHA256_DIGEST_LENGTH;
  const fs::path entry = cache_folder() / "sha256" / state;
  std::string hash;
  try {
    if (std::error_code ignored; fs::file_size(entry, ignored) == kDigits)
      return read_file(entry, kDigits);
    hash = hash_file(file, "SHA256", "", start, stop);
    make_folder(entry.parent_path());
    write_file(entry, hash);
  } catch (const Error&) {
    // The cache only saves time, so a failure to read or write it is not an error.
    if (hash.empty()) hash = hash_file(file, "SHA256", "", start, stop);
  }
  return hash;
}

}  // namespace

std::string hash_file(const ReadOnlyFile& file, const char* algorithm, std::string_view prefix,
                      int64_t start, const std::stop_token& stop) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_get_digestbyname(algorithm));
  EVP_DigestUpdate(hash.get(), prefix.data(), prefix.size());
  file.read_blocks(start, [&](std::string_view block) {
    throw_if_cancelled(stop);
    EVP_DigestUpdate(hash.get(), block.data(), block.size());
  });
  QByteArray digest(EVP_MD_CTX_get_size(hash.get()), 0);
  EVP_DigestFinal(hash.get(), reinterpret_cast<uchar*>(digest.data()), nullptr);
  return digest.toHex().toStdString();
}

std::string content_hash(const fs::path& path, const std::stop_token& stop, int64_t start) {
  constexpr int64_t kLargeFile = 64 * kMebibyte;
  static std::mutex mutex;
  static std::unordered_map<std::string, std::string> known;
  const std::string state = str(state_of(path), "-", start);
  const std::string key = str(path, state);
  if (const std::scoped_lock lock(mutex); known.contains(key)) return known.at(key);
  const ReadOnlyFile file(path);
  std::string hash = file.size() < kLargeFile ? hash_file(file, "SHA256", "", start, stop)
                                              : hash_with_disk_cache(file, start, state, stop);
  const std::scoped_lock lock(mutex);
  return known[key] = std::move(hash);
}

}  // namespace overpaint
