#pragma once

#include "sampling/schedule.h"

namespace overpaint {

/// Upscaling is by a diffusion model. Enlarging runs an upscaler alone, and no step.
enum class Mode : uint8_t { TextToImage, ImageToImage, Inpainting, Upscaling, Enlarging };
enum class Fit : uint8_t { Crop, Pad, Stretch };
enum class PromptSyntax : uint8_t { A1111, Plain };
/// Original restores the mean of a prompt's states after its words have been weighted.
enum class Emphasis : uint8_t { NoNorm, Original };

struct PromptOptions {
  PromptSyntax syntax = PromptSyntax::A1111;
  Emphasis emphasis = Emphasis::NoNorm;
  int clip_skip = 1;

  bool operator==(const PromptOptions&) const = default;
};

/// What the engine runs for one batch of pictures. Every default is filled in, and a setting that
/// is not in use has its neutral value.
struct ResolvedRequest {
  Mode mode = Mode::TextToImage;
  Size size;
  int batch = 1;
  Profile profile = Profile::Diffusers;

  PromptOptions prompt;
  /// False when the user gave no negative prompt. SDXL treats that differently from an empty one.
  bool has_negative_prompt = false;
  /// Counted from 1, at which only the prompt is used.
  double guidance = 1;
  double guidance_rescale = 0;

  uint64_t seed = 0;
  uint64_t variation_seed = 0;
  double variation_strength = 0;

  ScheduleOptions schedule_options;
  /// Only the steps that run: img2img skips the first ones.
  Schedule schedule;
  double eta = 0;

  double strength = 1;
  Fit fit = Fit::Crop;
  /// True when the setting `upscaler` enlarges the input picture.
  bool uses_upscaler = false;
  int noise_level = 0;
  double refiner_start = 1;
  /// The sides of the tiles in pixels. At 0 the denoiser takes the whole picture, and the VAE uses
  /// tiles only when memory is short.
  int tile = 0;
  int vae_tile = 0;

  /// True if the setting `fast` has an effect.
  bool uses_deep_cache = false;

  /// In a second pass, the first one's `prompt_steps`; otherwise 0.
  int earlier_steps = 0;

  bool is_second_pass() const { return earlier_steps > 0; }
  /// The steps that a prompt's edits count in. A1111 includes those that img2img skips.
  int prompt_steps() const {
    return profile == Profile::A1111 && !is_second_pass() ? schedule_options.steps
                                                          : static_cast<int>(schedule.steps.size());
  }
};

}  // namespace overpaint
