#include "media/picture_filter.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/system.h"
#include "media/decoding.h"

namespace overpaint {
namespace {

/// Returns nullopt unless the path is a readable regular file. Reading a pipe could block for ever.
std::optional<std::string> first_kilobyte(const fs::path& path) try {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  return ReadOnlyFile(path).head(1024);
} catch (const InputError&) {
  return std::nullopt;
}

bool is_plain_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char byte) {
    return byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
  });
}

}  // namespace

bool PictureFilter::takes(const fs::path& file) {
  constexpr size_t kMaxExamples = 10;
  static const std::set<std::string> sidecars{"caption", "csv", "db",  "ini",         "json",
                                              "latent",  "npy", "npz", "safetensors", "txt"};
  std::string extension = lower_case(file.extension().string());
  remove_prefix(extension, ".");
  if (std::ranges::count(picture_extensions(), extension) > 0) return true;
  if (std::ranges::count(more_extensions_, extension) > 0) return true;
  if (sidecars.contains(extension)) return false;
  if (const std::optional<std::string> start = first_kilobyte(file)) {
    // A caption may have any extension, and may start like a picture: "BMW" has BMP's signature.
    if (is_plain_text(*start)) return false;
    if (!picture_format(*start).empty()) return true;
  }
  ++left_out_;
  const std::string name = str(file);
  examples_.insert(std::ranges::upper_bound(examples_, name), name);
  if (examples_.size() > kMaxExamples) examples_.pop_back();
  return false;
}

std::optional<std::string> PictureFilter::notice() const {
  if (left_out_ == 0) return std::nullopt;
  const size_t others = left_out_ - examples_.size();
  return str("Left out ", counted(left_out_, "file"),
             " in no picture format that can be read: ", join(examples_),
             others > 0 ? str(" and ", others, " more") : "", ".");
}

}  // namespace overpaint
