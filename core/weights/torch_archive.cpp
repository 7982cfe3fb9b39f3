#include <zip.h>

#include "base/errors.h"
#include "weights/pickled_tensors.h"
#include "weights/torch_file.h"

namespace overpaint {
namespace {

/// A zip file from torch.save. Member names are relative to the archive's top folder.
class Archive {
 public:
  explicit Archive(const fs::path& path)
      : path_(path), zip_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!zip_) {
      throw InputError("The file ", path, " is a zip archive that lacks its end, so its download ",
                       "probably did not finish.");
    }
    const zip_int64_t index = zip_name_locate(zip_.get(), "data.pkl", ZIP_FL_NODIR);
    if (index < 0) throw InputError("The zip archive ", path, " is not a PyTorch file.");
    folder_ = zip_get_name(zip_.get(), index, ZIP_FL_ENC_RAW);
    remove_suffix(folder_, "data.pkl");
  }

  int64_t size(const std::string& member) const {
    zip_stat_t status;
    if (zip_stat(zip_.get(), (folder_ + member).c_str(), ZIP_FL_ENC_RAW, &status) != 0) {
      fail(member, "is missing");
    }
    return static_cast<int64_t>(status.size);
  }

  void read(const std::string& member, int64_t offset, void* destination, int64_t bytes) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen(zip_.get(), (folder_ + member).c_str(), ZIP_FL_ENC_RAW), zip_fclose);
    if (!file || (offset > 0 && zip_fseek(file.get(), offset, SEEK_SET) != 0) ||
        zip_fread(file.get(), destination, bytes) != bytes) {
      fail(member, "cannot be read");
    }
  }

  [[noreturn]] void fail(const std::string& member, const std::string& reason) const {
    throw InputError("The file ", path_, " is damaged: its part ", member, " ", reason, ".");
  }

 private:
  fs::path path_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_;
  std::string folder_;
};

PickleContents read_contents(const Archive& archive, const std::string& origin) {
  const int64_t size = archive.size("data.pkl");
  if (size < 0 || size > pickle::kMaxBytes) archive.fail("data.pkl", "is over the limit of 100 MB");
  std::string bytes(size, '\0');
  archive.read("data.pkl", 0, bytes.data(), size);
  return find_pickled_tensors(pickle::read(bytes, origin), origin);
}

}  // namespace

WeightSource open_torch_archive(const fs::path& path) {
  WeightSource source = WeightSource::of_file(path);
  const auto archive = std::make_shared<const Archive>(path);
  const auto open_storage = [&](const std::string& key) -> StorageBytes {
    const std::string member = "data/" + key;
    const auto read = [archive, member](int64_t offset, void* destination, int64_t bytes) {
      archive->read(member, offset, destination, bytes);
    };
    return {archive->size(member), read};
  };
  add_pickled_tensors(source, read_contents(*archive, source.origin), open_storage);
  return source;
}

}  // namespace overpaint
