#pragma once

#include "base/files.h"
#include "settings/request.h"

struct zip;
struct zip_source;

namespace overpaint {

/// The largest file in an archive that is read.
constexpr int64_t kLargestZipEntry = int64_t{1} << 30;

class ZipReader {
 public:
  /// `kind` is what messages call the file, such as "project". Throws InputError with the text
  /// `not_zip` after the file's name unless it is a zip.
  ZipReader(const fs::path& path, std::string kind, const std::string& not_zip);

  /// Throws InputError.
  Blob read(const std::string& name) const;
  [[noreturn]] void damaged(const std::string& how) const;

 private:
  fs::path path_;
  std::string kind_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

/// Writes a zip without compression, which replaces `path` atomically. Its methods throw Error.
class ZipWriter {
 public:
  explicit ZipWriter(const fs::path& path);
  ~ZipWriter();

  /// These return the name.
  std::string add(const std::string& name, const Blob& bytes);
  std::string add(const std::string& name, const fs::path& file);
  bool has(const std::string& name) const;
  void commit();

 private:
  std::string add(const std::string& name, zip_source* source);
  [[noreturn]] void fail() const;

  fs::path target_;
  fs::path partial_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  /// libzip reads these only when the archive is closed.
  std::vector<Blob> buffers_;
};

}  // namespace overpaint
