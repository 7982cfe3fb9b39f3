#include "settings/declarations/declaration.h"

namespace overpaint::declarations {
namespace {

Allowed samplers() {
  return choices({"euler", "euler_a", "ddim", "dpmpp_2m", "dpmpp_2m_sde", "heun", "unipc", "lcm",
                  "dpmpp_sde", "dpmpp_3m_sde"});
}

Allowed schedules() {
  return choices({"leading", "trailing", "linspace", "karras", "exponential", "sgm_uniform"});
}

std::vector<Declaration> second_pass_table() {
  // clang-format off
  return {
    {"hires-scale", {"Enlarge by", SecondPass, 1, "×"}, MEMBER(hires_scale), range(1, 8),
        "Adds a second pass, which enlarges the result this many times and repaints it"},
    {"hires-size", {"Final size", SecondPass, 2}, MEMBER(hires_size), range(8, 8192),
        "Adds a second pass at this size"},
    {"hires-strength", {"Strength", SecondPass, 4}, MEMBER(hires_strength), range(0.01, 1),
        "How much the second pass repaints; 0.7 if unset"},
    {"hires-steps", {"Steps", SecondPass, 5}, MEMBER(hires_steps), range(1, 1000),
        "The second pass's steps; times its strength of them run, or all in the a1111 profile"},
    {"hires-sampler", {"Sampler", SecondPass, 7}, MEMBER(hires_sampler), samplers(),
        "The second pass's own sampler"},
    {"hires-schedule", {"Schedule", SecondPass, 8}, MEMBER(hires_schedule), schedules(),
        "The second pass's own schedule"},
    {"hires-guidance", {"Guidance", SecondPass, 6}, MEMBER(hires_guidance), range(0, 100),
        "The second pass's own guidance"},
    {"hires-prompt", {"Prompt", SecondPass, 9}, MEMBER(hires_prompt), length(0, 20'000),
        "The second pass's own prompt"},
    {"hires-negative", {"Negative prompt", SecondPass, 10}, MEMBER(hires_negative),
        length(0, 20'000),
        "The second pass's own negative prompt"},
  };
  // clang-format on
}

}  // namespace

std::vector<Setting> picture_settings() {
  // clang-format off
  std::vector<Declaration> table{
    {"prompt", {"Prompt"}, MEMBER(prompt), length(0, 20'000),
        "What the picture should show"},
    {"negative", {"Negative prompt"}, MEMBER(negative), length(0, 20'000),
        "What the picture should not show"},
    {"prompt-syntax", {"Prompt syntax", Sampling, 6}, MEMBER(prompt_syntax),
        choices({"a1111", "plain"}),
        "a1111 reads weights, edits, BREAK and LoRA tags; plain takes the text literally and cuts "
        "it at the text encoder's limit"},
    {"emphasis", {"Emphasis", Sampling, 7}, MEMBER(emphasis), choices({"no_norm", "original"}),
        "no_norm scales the weighted words alone; original, the a1111 profile's default, then "
        "restores the prompt's mean"},
    {"profile", {"Behave like", Sampling, 3}, MEMBER(profile), choices({"diffusers", "a1111"}),
        "The tool whose noise, sigmas and strength rule are followed"},
    {"image", {"Picture"}, MEMBER(image), existing_path(),
        "The picture to repaint; without one, the prompt alone is painted"},
    {"mask", {"Mask"}, MEMBER(mask), existing_path(),
        "The area to repaint: white is repainted, and black is kept exactly"},
    {"mask-blur", {"Feather", Inpainting, 2, "px"}, MEMBER(mask_blur), range(0, 256),
        "How many pixels the mask's edge fades out over"},
    {"mask-area", {"Model sees", Inpainting, 1}, MEMBER(mask_area), choices({"whole", "masked"}),
        "Whether the model sees the whole picture, or the masked part at its own resolution"},
    {"mask-padding", {"Context", Inpainting, 3, "px"}, MEMBER(mask_padding), range(0, 4096),
        "How many pixels around the masked part the model sees"},
    {"mask-means", {"Grey means", Inpainting, 4}, MEMBER(mask_means),
        choices({"strength", "opacity"}),
        "What a mask's grey is: each pixel's strength, or its opacity as in the a1111 profile"},
    {"strength", {"Strength", Basics, 1}, MEMBER(strength), range(0, 1),
        "How much is repainted: a low value keeps the picture, 1 replaces it"},
    {"strength-means", {"Strength means", Sampling, 4}, MEMBER(strength_means),
        choices({"steps", "sigma", "auto"}),
        "steps runs that share of the steps, as diffusers does; sigma starts from that share of "
        "noise, which feels alike in every model; auto is sigma for transformers alone"},
    {"reference", {"References"}, MEMBER(references), existing_path(),
        "Pictures that the prompt refers to, for a model that edits by instruction"},
    {"reference-size", {"Reference size", Sampling, 5, "px"}, MEMBER(reference_size),
        range(64, 2048),
        "References are scaled to the area of a square of this side; 1024 if unset"},
    {"steps", {"Steps", Basics, 2}, MEMBER(steps), range(1, 1000),
        "Denoising steps; with a picture, steps times strength of them run"},
    {"guidance", {"Guidance", Basics, 3}, MEMBER(guidance), range(0, 100),
        "How closely the prompt is followed; at 1 or less the negative prompt is not used, or at 0 "
        "for Z-Image and Krea 2"},
    {"guidance-rescale", {"Guidance rescale", Sampling, 9}, MEMBER(guidance_rescale), range(0, 1),
        "How much of the contrast that guidance adds is taken back"},
    {"seed", {"Seed", Basics, 4}, MEMBER(seed), any_value(),
        "The same seed and settings give the same picture; random if unset"},
    {"variation-seed", {"Variation seed", Sampling, 13}, MEMBER(variation_seed), any_value(),
        "A second seed, whose noise is mixed in; random if unset"},
    {"variation-strength", {"Variation", Sampling, 12}, MEMBER(variation_strength), range(0, 1),
        "How much of the second seed's noise is mixed in; a little gives a similar picture"},
    {"sampler", {"Sampler", Sampling, 1}, MEMBER(sampler), samplers(),
        "The method that takes each step"},
    {"schedule", {"Schedule", Sampling, 2}, MEMBER(schedule), schedules(),
        "How the steps are spread over the noise levels"},
    {"eta", {"Eta", Sampling, 10}, MEMBER(eta), range(0, 1),
        "How much fresh noise the ddim sampler adds at each step"},
    {"clip-skip", {"Clip skip", Sampling, 8}, MEMBER(clip_skip), range(1, 32),
        "Which text encoder layer is read, counted from the end as in A1111"},
    {"size", {"Size", Basics, 5}, MEMBER(size), range(8, 8192),
        "Width and height at which the model paints, such as 512x768"},
    {"fit", {"Fit", Basics, 6}, MEMBER(fit), choices({"crop", "pad", "stretch"}),
        "How a picture of another shape is brought to the size"},
    {"fast", {"Draft", Basics, 8}, MEMBER(fast), any_value(),
        "Reuse the UNet's deep features between steps: about twice as fast, and less exact"},
    {"refiner-start", {"Refiner start", ModelParts, 6}, MEMBER(refiner_start), range(0, 1),
        "The share of the timesteps after which the refiner takes over"},
    {"vae-tile", {"VAE tile", Performance, 3, "px"}, MEMBER(vae_tile), range(192, 8192),
        "Run the VAE in tiles of this many pixels a side; if unset, only when memory calls for it"},
    {"noise-level", {"Noise level", Sampling, 11}, MEMBER(noise_level), range(0, 350),
        "How much noise an upscaling model adds to the picture: more lets it invent more"},
    {"tile", {"UNet tile", Performance, 2, "px"}, MEMBER(tile), range(192, 8192),
        "Run the UNet in tiles of this many pixels a side; if unset, only on a large picture from "
        "an upscaler or an upscaling model"},
  };
  // clang-format on
  std::ranges::copy(second_pass_table(), std::back_inserter(table));
  return with_scope(Scope::Picture, table);
}

}  // namespace overpaint::declarations
