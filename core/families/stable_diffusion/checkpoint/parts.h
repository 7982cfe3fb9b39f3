#pragma once

#include "weights/source.h"

namespace overpaint::stable_diffusion {

/// The networks in one file, each in our naming. Any may be empty.
struct CheckpointParts {
  WeightSource unet;
  WeightSource vae;
  std::vector<WeightSource> text_encoders;
  /// True when the file's one text encoder is under the prefix that the refiner and SD-Turbo use.
  bool has_lone_conditioner = false;
  /// The other tensors, with the file's metadata.
  WeightSource rest;

  /// Takes a whole checkpoint, or a file that is one bare network or a part of one. Where a file
  /// has a network twice, or stray pieces of one, those that do not go with its UNet stay in
  /// `rest`.
  static CheckpointParts split(WeightSource file);

  /// False for a few stray tensors that are named like a UNet's.
  bool has_whole_unet() const;
};

/// Throws InputError, naming the kind, for a model or a LoRA of a kind that we do not run.
void refuse_look_alikes(const WeightSource& file);

}  // namespace overpaint::stable_diffusion
