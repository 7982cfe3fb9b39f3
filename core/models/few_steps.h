// Nothing in the shapes of a Turbo, Lightning, Hyper, DMD2 or LCM model, or of such a LoRA, shows
// that it is distilled for a few steps. Its name does.
#pragma once

#include "sampling/schedule.h"

namespace overpaint {

/// How a distilled model is meant to be sampled.
struct FewSteps {
  int steps = 4;
  /// Either lcm, or euler with trailing timesteps.
  Sampler sampler = Sampler::Euler;
  /// Some models are distilled to be used with guidance, as their parent is.
  bool keeps_guidance = false;
};

/// Both functions return nullopt unless the name says that the file is distilled.
std::optional<FewSteps> few_steps_of_model(const std::string& name);
/// A LoRA's name needs more evidence, since many LoRAs only paint lightning or turbos.
std::optional<FewSteps> few_steps_of_lora(const std::string& name);

/// For a flow model, whose makers publish a base model beside the distilled one. Returns nullopt if
/// the name says neither.
std::optional<bool> is_named_distilled(const std::string& name);

}  // namespace overpaint
