#pragma once

#include <array>

#include "weights/source.h"

namespace overpaint::flow {

/// What a file may put before the name of each of a transformer's tensors.
constexpr std::array kTransformerPrefixes{"", "model.diffusion_model.", "diffusion_model.",
                                          "transformer."};

/// The networks in one file: all three in an all-in-one file, and otherwise one.
struct FileParts {
  /// With the file's own names, which a family's Dialect translates. It also gets any tensors that
  /// belong to neither of the others.
  WeightSource transformer;
  /// These two have diffusers' names.
  WeightSource text_encoder;
  WeightSource vae;

  static FileParts split(WeightSource file);
};

/// Joins the names of a file's tensors, with underscores for dots as in kohya's LoRAs, so that one
/// search finds a fragment in any of them.
std::string all_names(const WeightSource& file);

/// True for the names of a Stable Diffusion checkpoint, which a merge may have left with tensors of
/// other models.
bool has_unet(const std::string& names);

}  // namespace overpaint::flow
