#pragma once

#include "weights/source.h"

namespace overpaint {

class Family;

enum class FileKind : uint8_t {
  Checkpoint,
  Lora,
  Embedding,
  Vae,
  TextEncoder,
  ControlNet,
  IpAdapter,
  ImageEncoder,
  DepthEstimator,
  Upscaler,
  PreviewDecoder,
  Segmenter,
  Other
};

/// checkpoint, lora, embedding, vae, text_encoder, controlnet, ip_adapter, image_encoder,
/// depth_estimator, upscaler, preview_decoder, segmenter or other.
std::string name_of(FileKind kind);
/// "a checkpoint", "a LoRA" and so on.
std::string phrase_for(FileKind kind);

/// What a file's header shows it to be.
struct Identity {
  FileKind kind = FileKind::Other;
  /// The family's name; empty if the header does not show it.
  std::string family = {};
  /// A LoRA, an embedding or a control fits the models whose text states have this width; 0 if
  /// unknown.
  int64_t context_width = 0;
  /// Why the file cannot be used; empty if it can.
  std::string problem = {};
  /// The name that a LoRA was trained under. A1111 writes it into prompts in place of the file's.
  std::string alias = {};
  /// True for a model that paints from a prompt by itself, unlike a refiner or an upscaler.
  bool can_be_default = false;
};

/// `path` is a file of weights or a diffusers folder.
Identity identify(const fs::path& path);

/// Returns the file's family, as `family_of_file` does. Throws InputError, saying what the file is
/// instead, unless it is of that kind and can be used.
const Family* require_kind(const WeightSource& file, FileKind kind);

}  // namespace overpaint
