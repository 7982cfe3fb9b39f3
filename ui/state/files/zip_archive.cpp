#include "state/files/zip_archive.h"

#include <zip.h>

#include "base/errors.h"
#include "base/system.h"

namespace overpaint {

ZipReader::ZipReader(const fs::path& path, std::string kind, const std::string& not_zip)
    : path_(ReadOnlyFile(path).path()),
      kind_(std::move(kind)),
      zip_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!zip_) throw InputError("The file ", path, " ", not_zip, ", or is cut off.");
}

Blob ZipReader::read(const std::string& name) const {
  zip_stat_t entry;
  if (zip_stat(zip_.get(), name.c_str(), 0, &entry) != 0) damaged(name + " is missing");
  if (entry.size > kLargestZipEntry) damaged(name + " is over the limit of 1 GiB");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
  // The checksum is compared only when a read reaches beyond the end.
  std::string bytes(entry.size + 1, '\0');
  char beyond = 0;
  if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) + 1 != std::ssize(bytes) ||
      zip_fread(file.get(), &beyond, 1) != 0) {
    damaged(name + " cannot be read");
  }
  bytes.pop_back();
  return make_blob(std::move(bytes));
}

void ZipReader::damaged(const std::string& how) const {
  throw InputError("The ", kind_, " ", path_, " is damaged: ", how, ".");
}

ZipWriter::ZipWriter(const fs::path& path) : zip_(nullptr, zip_discard) {
  check_writable(path);
  // Saving through a link must change the file that it points to.
  target_ = fs::weakly_canonical(path);
  partial_ = target_.string() + ".partial";
  zip_.reset(zip_open(partial_.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr));
  if (!zip_) throw Error("Cannot write ", partial_, ".");
}

ZipWriter::~ZipWriter() {
  std::error_code ignored;
  fs::remove(partial_, ignored);
}

std::string ZipWriter::add(const std::string& name, const Blob& bytes) {
  if (std::ssize(*bytes) > kLargestZipEntry)
    throw Error("Cannot write ", target_, ": ", name, " is over the limit of 1 GiB.");
  buffers_.push_back(bytes);
  return add(name, zip_source_buffer(zip_.get(), bytes->data(), bytes->size(), 0));
}

std::string ZipWriter::add(const std::string& name, const fs::path& file) {
  return add(name, zip_source_file(zip_.get(), file.c_str(), 0, -1));
}

bool ZipWriter::has(const std::string& name) const {
  return zip_name_locate(zip_.get(), name.c_str(), 0) >= 0;
}

void ZipWriter::commit() {
  if (zip_close(zip_.get()) != 0) fail();
  std::ignore = zip_.release();
  move_into_place(partial_, target_);
}

std::string ZipWriter::add(const std::string& name, zip_source* source) {
  const zip_int64_t index =
      source ? zip_file_add(zip_.get(), name.c_str(), source, ZIP_FL_OVERWRITE) : -1;
  if (index < 0) fail();
  zip_set_file_compression(zip_.get(), index, ZIP_CM_STORE, 0);
  return name;
}

void ZipWriter::fail() const {
  throw Error("Cannot write ", partial_, ": ", zip_strerror(zip_.get()), ".");
}

}  // namespace overpaint
