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
    {"hires-scale",        MEMBER(hires_scale),        range(1, 8),
        "Adds a second pass, which enlarges the result this many times and repaints it"},
    {"hires-size",         MEMBER(hires_size),         range(8, 8192),
        "Adds a second pass at this size"},
    {"hires-strength",     MEMBER(hires_strength),     range(0.01, 1),
        "How much the second pass repaints; 0.7 if unset"},
    {"hires-steps",        MEMBER(hires_steps),        range(1, 1000),
        "The second pass's steps; times its strength of them run, or all in the a1111 profile"},
    {"hires-sampler",      MEMBER(hires_sampler),      samplers(),
        "The second pass's own sampler"},
    {"hires-schedule",     MEMBER(hires_schedule),     schedules(),
        "The second pass's own schedule"},
    {"hires-guidance",     MEMBER(hires_guidance),     range(0, 100),
        "The second pass's own guidance"},
    {"hires-prompt",       MEMBER(hires_prompt),       length(0, 20'000),
        "The second pass's own prompt"},
    {"hires-negative",     MEMBER(hires_negative),     length(0, 20'000),
        "The second pass's own negative prompt"},
  };
  // clang-format on
}

}  // namespace

std::vector<Setting> picture_settings() {
  // clang-format off
  std::vector<Declaration> table{
    {"prompt",             MEMBER(prompt),             length(0, 20'000),
        "What the picture should show"},
    {"negative",           MEMBER(negative),           length(0, 20'000),
        "What the picture should not show"},
    {"prompt-syntax",      MEMBER(prompt_syntax),      choices({"a1111", "plain"}),
        "a1111 reads weights, edits, BREAK and LoRA tags; plain takes the text literally and cuts "
        "it at the text encoder's limit"},
    {"emphasis",           MEMBER(emphasis),           choices({"no_norm", "original"}),
        "no_norm scales the weighted words alone; original, the a1111 profile's default, then "
        "restores the prompt's mean"},
    {"profile",            MEMBER(profile),            choices({"diffusers", "a1111"}),
        "The tool whose noise, sigmas and strength rule are followed"},
    {"image",              MEMBER(image),              existing_path(),
        "The picture to repaint; without one, the prompt alone is painted"},
    {"mask",               MEMBER(mask),               existing_path(),
        "The area to repaint: white is repainted, and black is kept exactly"},
    {"mask-blur",          MEMBER(mask_blur),          range(0, 256),
        "How many pixels the mask's edge fades out over"},
    {"mask-area",          MEMBER(mask_area),          choices({"whole", "masked"}),
        "Whether the model sees the whole picture, or the masked part at its own resolution"},
    {"mask-padding",       MEMBER(mask_padding),       range(0, 4096),
        "How many pixels around the masked part the model sees"},
    {"mask-means",         MEMBER(mask_means),         choices({"strength", "opacity"}),
        "What a mask's grey is: each pixel's strength, or its opacity as in the a1111 profile"},
    {"strength",           MEMBER(strength),           range(0, 1),
        "How much is repainted: a low value keeps the picture, 1 replaces it"},
    {"strength-means",     MEMBER(strength_means),     choices({"steps", "sigma", "auto"}),
        "steps runs that share of the steps, as diffusers does; sigma starts from that share of "
        "noise, which feels alike in every model; auto is sigma for transformers alone"},
    {"reference",          MEMBER(references),         existing_path(),
        "Pictures that the prompt refers to, for a model that edits by instruction"},
    {"reference-size",     MEMBER(reference_size),     range(64, 2048),
        "References are scaled to the area of a square of this side; 1024 if unset"},
    {"steps",              MEMBER(steps),              range(1, 1000),
        "Denoising steps; with a picture, steps times strength of them run"},
    {"guidance",           MEMBER(guidance),           range(0, 100),
        "How closely the prompt is followed; at 1 or less the negative prompt is not used, or at 0 "
        "for Z-Image and Krea 2"},
    {"guidance-rescale",   MEMBER(guidance_rescale),   range(0, 1),
        "How much of the contrast that guidance adds is taken back"},
    {"seed",               MEMBER(seed),               any_value(),
        "The same seed and settings give the same picture; random if unset"},
    {"variation-seed",     MEMBER(variation_seed),     any_value(),
        "A second seed, whose noise is mixed in; random if unset"},
    {"variation-strength", MEMBER(variation_strength), range(0, 1),
        "How much of the second seed's noise is mixed in; a little gives a similar picture"},
    {"sampler",            MEMBER(sampler),            samplers(),
        "The method that takes each step"},
    {"schedule",           MEMBER(schedule),           schedules(),
        "How the steps are spread over the noise levels"},
    {"eta",                MEMBER(eta),                range(0, 1),
        "How much fresh noise the ddim sampler adds at each step"},
    {"clip-skip",          MEMBER(clip_skip),          range(1, 32),
        "Which text encoder layer is read, counted from the end as in A1111"},
    {"size",               MEMBER(size),               range(8, 8192),
        "Width and height at which the model paints, such as 512x768"},
    {"fit",                MEMBER(fit),                choices({"crop", "pad", "stretch"}),
        "How a picture of another shape is brought to the size"},
    {"refiner-start",      MEMBER(refiner_start),      range(0, 1),
        "The share of the timesteps after which the refiner takes over"},
    {"vae-tile",           MEMBER(vae_tile),           range(192, 8192),
        "Run the VAE in tiles of this many pixels a side; if unset, only when memory calls for it"},
    {"noise-level",        MEMBER(noise_level),        range(0, 350),
        "How much noise an upscaling model adds to the picture: more lets it invent more"},
    {"tile",               MEMBER(tile),               range(192, 8192),
        "Run the UNet in tiles of this many pixels a side; if unset, only on a large picture from "
        "an upscaler or an upscaling model"},
  };
  // clang-format on
  std::ranges::copy(second_pass_table(), std::back_inserter(table));
  return with_scope(Scope::Picture, table);
}

}  // namespace overpaint::declarations
