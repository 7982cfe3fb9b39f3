#pragma once

#include "weights/source.h"

namespace overpaint::stable_diffusion {

/// The networks in one file, with their tensors renamed as in diffusers. Any may be empty.
struct CheckpointParts {
  WeightSource unet;
  WeightSource vae;
  std::vector<WeightSource> text_encoders;
  /// True when the file's one text encoder is under the prefix that the refiner and SD-Turbo use.
  bool has_lone_conditioner = false;
  /// The other tensors, with the file's metadata.
  WeightSource rest;

  /// Splits a checkpoint, or a file with all or part of one network. Duplicates and fragments of
  /// networks that do not match the file's UNet stay in `rest`.
  static CheckpointParts split(WeightSource file);

  /// False for a few stray tensors that are named like a UNet's.
  bool has_whole_unet() const;
};

/// Throws InputError, naming the kind, for a model or a LoRA of a kind that we do not run.
void refuse_unsupported_model(const WeightSource& file);

}  // namespace overpaint::stable_diffusion
