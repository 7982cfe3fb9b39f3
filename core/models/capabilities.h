#pragma once

#include <set>

#include "settings/request.h"

namespace overpaint {

/// What only some models have. capabilities.cpp lists the settings that depend on each.
enum class Feature : uint8_t {
  Prompt,
  /// A negative prompt, or a guidance scale that the denoiser takes.
  Guidance,
  ClipText,
  /// The text encoder is a language model, which may come in a file of its own.
  LanguageModel,
  /// Editing by instruction.
  References,
  Lora,
  Vae,
  /// The settings that override the detected family and prediction type.
  Detection,
  /// img2img, inpainting and refiners.
  Repainting,
  /// ControlNets, IP-Adapters and regions.
  Control,
  /// The denoiser can reuse its deep features between steps.
  DeepCache,
  /// The denoiser takes a small, noised picture as extra channels, and enlarges it.
  Upscaling
};

/// What a model can do. The pipeline and the front ends read this, and know no family.
struct Capabilities {
  std::set<Feature> features = {};
  /// The steps, guidance and other settings that the model's makers recommend.
  Request defaults = {};
  /// The side of the square pictures that the model was trained on.
  int native_side = 0;
  /// Both sides of a picture must be multiples of this.
  int size_step = 8;

  /// The length of the shortest encoded prompt, and the width of its states; 0 without a prompt.
  int prompt_tokens = 0;
  int64_t context_width = 0;
  /// True when the guidance scale is an input of the denoiser, so that there is no negative pass.
  bool embeds_guidance = false;
  /// True for an inpainting model, whose denoiser takes a mask and masked latents too.
  bool takes_mask = false;
  /// 1 for the models whose pipelines in diffusers count the guidance scale from 0.
  double guidance_offset = 0;
  /// True if the networks overflow in fp16, so that it is never their default.
  bool overflows_fp16 = false;
  /// True if inpainting gives the model the picture itself as its first reference.
  bool inpaints_from_reference = false;
  /// True if the last reference sets the default size, and false if the first does.
  bool last_reference_sets_size = false;
  /// With Feature::Upscaling, the sigma of each value of the setting `noise-level`.
  std::vector<float> noise_level_sigmas = {};
  /// The name of the TAESD that decodes the model's latents, such as "taesdxl"; empty if none does.
  std::string preview_decoder = {};

  bool has(Feature feature) const { return features.contains(feature); }
  /// False if the setting depends on a feature that the model lacks.
  bool applies(std::string_view setting) const;
  /// `guidance` is counted from 1, as in ResolvedRequest.
  bool uses_negative_prompt(double guidance) const {
    return has(Feature::Guidance) && guidance > 1 && !embeds_guidance;
  }
};

}  // namespace overpaint
