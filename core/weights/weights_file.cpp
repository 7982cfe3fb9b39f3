#include "weights/weights_file.h"

#include <ATen/ops/from_blob.h>

#include <set>

#include "base/errors.h"
#include "base/system.h"
#include "weights/gguf.h"
#include "weights/safetensors.h"
#include "weights/torch_file.h"
#include "weights/weight_scales.h"

namespace overpaint {
namespace {

WeightSource open_by_content(const fs::path& path) {
  const ReadOnlyFile file(path);
  const std::string head = file.head(1024);
  if (head.starts_with("version https://git-lfs")) {
    const size_t at = std::min(head.find("\nsize "), head.size());
    const auto size = std::strtoll(head.c_str() + std::min(at + 6, head.size()), nullptr, 10);
    throw InputError("The file ", path, " is a Git LFS pointer of ", file.size(),
                     " bytes, not the ", size > 0 ? str(size, " bytes of ") : "",
                     "weights: fetch them with git lfs pull.");
  }
  if (head.starts_with("GGUF")) return open_gguf(path);
  if (is_torch_legacy(head)) return open_torch_legacy(path);
  return head.starts_with("PK\3\4") ? open_torch_archive(path) : open_safetensors(path);
}

}  // namespace

WeightSource open_weights_file(const fs::path& path) {
  WeightSource source = open_by_content(path);
  apply_weight_scales(source);
  return source;
}

bool has_weights_extension(const fs::path& path) {
  static const std::set<std::string> extensions{".safetensors", ".sft", ".gguf", ".ckpt",
                                                ".pt",          ".pth", ".bin"};
  return extensions.contains(lower_case(path.extension().string()));
}

void throw_truncated(const ReadOnlyFile& file, int64_t expected) {
  throw InputError("The file ", file.path(), " has ", file.size(), " bytes but should have ",
                   expected, " or more, so its download probably did not finish.");
}

std::function<at::Tensor()> mapping_of(std::shared_ptr<const ReadOnlyFile> file, int64_t start,
                                       int64_t bytes) {
  return [file = std::move(file), start, bytes] {
    const std::shared_ptr<const void> memory = file->map(start, bytes);
    return at::from_blob(const_cast<void*>(memory.get()), {bytes}, [memory](void*) {}, at::kByte);
  };
}

}  // namespace overpaint
