#include "models/library/identity.h"

#include <array>

#include "base/errors.h"
#include "models/family.h"
#include "weights/weights_file.h"

namespace overpaint {

std::string name_of(FileKind kind) {
  return std::array{
      "checkpoint", "lora",          "embedding",       "vae",      "text_encoder",    "controlnet",
      "ip_adapter", "image_encoder", "depth_estimator", "upscaler", "preview_decoder", "segmenter",
      "other"}[static_cast<size_t>(kind)];
}

std::string phrase_for(FileKind kind) {
  return std::array{
      "a checkpoint",      "a LoRA",       "an embedding",      "a VAE",
      "a text encoder",    "a ControlNet", "an IP-Adapter",     "an image encoder",
      "a depth estimator", "an upscaler",  "a preview decoder", "a segmentation model",
      "a file of weights"}[static_cast<size_t>(kind)];
}

Identity identify(const fs::path& path) try {
  if (std::error_code ignored; !fs::is_directory(path, ignored))
    return family_of_file(open_weights_file(path)).second;
  FolderFiles files(path);
  return family_of_folder(files).identify_folder(files);
} catch (const Error& error) {
  return {.problem = error.what()};
}

const Family* require_kind(const WeightSource& file, FileKind kind) {
  const auto [family, identity] = family_of_file(file);
  if (identity.kind == kind) return family;
  throw InputError("The file ", file.origin, " is ", phrase_for(identity.kind), ", not ",
                   phrase_for(kind), ".");
}

}  // namespace overpaint
