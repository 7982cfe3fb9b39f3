#include "pipelines/resolve.h"

#include <cmath>

#include "base/errors.h"
#include "pipelines/model_denoiser.h"
#include "pipelines/modes/upscaling.h"
#include "pipelines/unused_settings.h"
#include "settings/settings.h"
#include "settings/sizes.h"
#include "text/prompt.h"

namespace overpaint {
namespace {

/// The fewest steps of which img2img runs one.
int fewest_steps(double strength, Profile profile, const NoiseProcess& process) {
  const auto most = static_cast<int>(find_setting("steps").most);
  for (int steps = 1; steps <= most; ++steps) {
    if (process.steps_run(steps, strength, profile) > 0) return steps;
  }
  throw InputError("A strength of ", strength, " would run no step and change nothing.");
}

/// A sampler or a schedule that only A1111 has selects the a1111 profile.
void choose_profile(Request& request, Observer& observer) {
  for (const auto& choice :
       {request.sampler, request.schedule, request.hires_sampler, request.hires_schedule}) {
    if (!choice || (choice != "sgm_uniform" && !is_a1111_only(sampler_named(*choice)))) continue;
    if (request.profile == "diffusers")
      throw InputError("The diffusers profile has no ", *choice, ": use --profile a1111.");
    if (!request.profile)
      observer.notice(str("The a1111 profile is used, as only it has ", *choice, "."));
    request.profile = "a1111";
  }
  request.profile = request.profile.value_or("diffusers");
}

/// Emphasis stays unset where no word has a weight, so that the picture's record claims none.
void choose_emphasis(Request& request, const Capabilities& capabilities) {
  const auto has_weights = [](const std::optional<std::string>& text) {
    return std::ranges::any_of(parse_prompt(text.value_or("")).all_phrases(),
                               [](const Phrase& phrase) { return phrase.weight != 1; });
  };
  if (request.prompt_syntax == "plain" || !capabilities.applies("emphasis") ||
      std::ranges::none_of(std::array{request.prompt, request.negative, request.hires_prompt,
                                      request.hires_negative},
                           has_weights)) {
    request.emphasis.reset();
  } else if (!request.emphasis) {
    request.emphasis = request.profile == "a1111" ? "original" : "no_norm";
  }
}

void report_fitting(const Request& asked, Size input, Size size, Observer& observer) {
  if (!asked.size ||
      int64_t{asked.size->width} * input.height == int64_t{asked.size->height} * input.width)
    return;
  const char* done = asked.fit == "pad"       ? "padded"
                     : asked.fit == "stretch" ? "stretched"
                                              : "cropped";
  observer.notice(
      str("The ", input.text(), " picture is ", done, " to the shape of ", size.text(), "."));
}

/// Sets the steps, so that img2img runs at least one.
void choose_steps(Request& request, const Request& asked, const NoiseProcess& process) {
  const double strength = request.strength.value_or(1);
  if (request.strength_means == "sigma" && strength > 0) return;
  const int needed = fewest_steps(strength, profile_of(request), process);
  if (asked.steps && *asked.steps < needed) {
    throw InputError("A strength of ", strength, " runs none of ", *asked.steps,
                     " steps: raise it, or use at least ", needed, " steps.");
  }
  request.steps = std::max(request.steps.value(), needed);
}

/// A1111 counts the guidance scale from 1 for every model.
double guidance_offset(const Request& request, const Capabilities& capabilities) {
  return profile_of(request) == Profile::A1111 ? 0 : capabilities.guidance_offset;
}

void choose_guidance(Request& request, const Request& asked, const Model& model,
                     Observer& observer) {
  const Capabilities& capabilities = model.capabilities;
  if (capabilities.guidance_offset == 0 || !request.guidance) return;
  if (guidance_offset(request, capabilities) == 0) {
    if (!asked.guidance) *request.guidance += capabilities.guidance_offset;
  } else if (asked.guidance == 1 && capabilities.defaults.guidance == 0) {
    observer.notice(str("For ", model.family, ", guidance is off at 0, and 1 doubles the work."));
  }
}

Schedule steps_that_run(const Request& request, const ScheduleOptions& options,
                        const NoiseProcess& process) {
  const double strength = request.strength.value_or(1);
  if (request.strength && request.strength_means == "sigma")
    return process.schedule_from(strength, options);
  return last_steps(process, options, process.steps_run(options.steps, strength, options.profile));
}

Mode mode_of(const Request& request, const Capabilities& capabilities) {
  if (capabilities.has(Feature::Upscaling)) return Mode::Upscaling;
  if (request.mask) return Mode::Inpainting;
  return request.image ? Mode::ImageToImage : Mode::TextToImage;
}

/// Deep features can be reused only between steps that lie close together, and each tile would have
/// to keep its own.
bool uses_deep_cache(const Request& request, Size tile) {
  return request.fast == true && request.steps >= kFewestFastSteps && tile == request.size;
}

ResolvedRequest resolved_from(const Request& request, const Model& model) {
  const Profile profile = profile_of(request);
  const Size tile = denoiser_tile(request.size.value(), request.tile.value_or(0), model);
  const ScheduleOptions options{sampler_named(request.sampler.value()),
                                spacing_named(request.schedule.value_or("")), profile,
                                request.steps.value(), tile};
  return {.mode = mode_of(request, model.capabilities),
          .size = request.size.value(),
          .batch = request.batch.value_or(1),
          .profile = profile,
          .prompt = {request.prompt_syntax == "plain" ? PromptSyntax::Plain : PromptSyntax::A1111,
                     request.emphasis == "original" ? Emphasis::Original : Emphasis::NoNorm,
                     request.clip_skip.value_or(1)},
          // A1111 cannot tell an empty negative prompt from none.
          .has_negative_prompt =
              request.negative && (profile != Profile::A1111 || !request.negative->empty()),
          .guidance = request.guidance
                          ? *request.guidance + guidance_offset(request, model.capabilities)
                          : 1,
          .guidance_rescale = request.guidance_rescale.value_or(0),
          .seed = request.seed.value(),
          .variation_seed = request.variation_seed.value_or(0),
          .variation_strength = request.variation_strength.value_or(0),
          .schedule_options = options,
          .schedule = steps_that_run(request, options, model.noise_process()),
          .eta = request.eta.value_or(0),
          .strength = request.strength.value_or(1),
          .fit = fit_of(request),
          .uses_upscaler = request.upscaler.has_value(),
          .noise_level = request.noise_level.value_or(0),
          .refiner_start = request.refiner_start.value_or(1),
          .tile = request.tile.value_or(0),
          .vae_tile = request.vae_tile.value_or(0),
          .uses_deep_cache = uses_deep_cache(request, tile)};
}

std::optional<std::string> spacing_used(const ResolvedRequest& resolved) {
  const Spacing used = resolved.schedule.spacing;
  return used == Spacing::Default ? std::nullopt : std::optional(name_of(used));
}

/// Fills in the second pass's settings in `recorded`, which is the first pass's request.
ResolvedRequest resolve_second_pass(Request& recorded, const ResolvedRequest& first,
                                    const Model& model, Observer& observer) {
  if (recorded.mask) throw InputError("A second pass cannot be used with a mask.");
  if (recorded.hires_size && std::exchange(recorded.hires_scale, std::nullopt))
    observer.notice("The second pass has a size, so its scale is not used.");
  recorded.hires_strength = recorded.hires_strength.value_or(kUsualHiresStrength);
  recorded.hires_upscaler = hires_upscaler_of(recorded, model.capabilities);
  Request second = second_pass_of(recorded);
  if (const double most = find_setting("size").most;
      std::max(second.size->width, second.size->height) > most)
    throw InputError("The second pass would be ", second.size->text(), ", over the limit of ", most,
                     " pixels a side.");
  second.size = choose_size(second.size, std::nullopt, model.capabilities, observer);

  const NoiseProcess& process = model.noise_process();
  const bool runs_all_steps = first.profile == Profile::A1111 && second.strength_means != "sigma";
  if (!runs_all_steps) {
    Request asked;
    asked.steps = recorded.hires_steps;
    choose_steps(second, asked, process);
  }
  ResolvedRequest resolved = resolved_from(second, model);
  if (runs_all_steps) {
    // A1111 stretches the schedule, so that its last part has as many steps as were asked for.
    const int steps = resolved.schedule_options.steps;
    resolved.schedule_options.steps = static_cast<int>(
        std::min(steps / std::min(resolved.strength, 0.999), find_setting("steps").most));
    resolved.schedule = last_steps(process, resolved.schedule_options, steps);
  }
  resolved.earlier_steps = first.prompt_steps();

  const std::optional<std::string> spacing = spacing_used(resolved);
  if (recorded.hires_schedule && recorded.hires_schedule != spacing)
    observer.notice(
        str("The second pass's sampler has no ", *recorded.hires_schedule, " schedule."));
  recorded.hires_schedule = spacing == spacing_used(first) ? std::nullopt : spacing;
  return resolved;
}

}  // namespace

Profile profile_for(Request request, const Capabilities& capabilities) {
  Observer silent;
  fill_unset(request, capabilities.defaults);
  choose_profile(request, silent);
  return profile_of(request);
}

Fit fit_of(const Request& request) {
  if (request.fit == "pad") return Fit::Pad;
  return request.fit == "stretch" ? Fit::Stretch : Fit::Crop;
}

Size choose_size(std::optional<Size> asked, std::optional<Size> input,
                 const Capabilities& capabilities, Observer& observer) {
  const int side = capabilities.native_side;
  const int multiple = capabilities.size_step;
  const Size wanted = asked.value_or(input.value_or(Size{side, side}));
  if (!asked && is_too_large(wanted, side)) {
    const Size size = automatic_size(wanted, side, multiple);
    observer.notice(
        str("The ", wanted.text(), " picture is scaled to ", size.text(),
            ", the area that this model was trained on; set a size to choose another."));
    return size;
  }
  const Size size = rounded_down(wanted, multiple);
  if (size != wanted) {
    observer.notice(str("The size ", wanted.text(), " is adjusted to ", size.text(),
                        ", as sides must be multiples of ", multiple, "."));
  }
  return size;
}

Schedule last_steps(const NoiseProcess& process, const ScheduleOptions& options, int count) {
  Schedule schedule = process.schedule(options);
  schedule.steps.erase(schedule.steps.begin(), schedule.steps.end() - count);
  return schedule;
}

Resolution resolve(Request request, const Model& model, std::optional<Size> input,
                   Observer& observer) {
  constexpr int kLargestBatch = 64;
  if (request.batch > kLargestBatch)
    throw InputError("The setting batch must be at most ", kLargestBatch, " for pictures.");
  const Capabilities& capabilities = model.capabilities;
  // A share of a flow model's steps would replace nearly all of the first pass.
  if (request.strength_means == "auto" ||
      (request.has_second_pass() && !request.strength_means && !request.image))
    request.strength_means =
        capabilities.has(Feature::LanguageModel) ? std::optional("sigma") : std::nullopt;
  const Request asked = request;
  if (capabilities.has(Feature::Upscaling)) {
    resolve_upscaling(request, model, input);
  } else {
    // A recommended size is only for text-to-image.
    request.size = choose_size(input || asked.size ? asked.size : capabilities.defaults.size, input,
                               capabilities, observer);
  }
  request.prompt = asked.prompt.value_or("");
  fill_unset(request, capabilities.defaults);
  request.clip_skip = request.clip_skip.value_or(1);
  if (request.refiner) request.refiner_start = request.refiner_start.value_or(kUsualRefinerStart);
  draw_seeds(request);
  unset_unused(request, capabilities, input);
  if (request.interposer && request.mask)
    throw InputError("An interposer cannot be used with a mask.");
  if (input) report_fitting(asked, *input, request.size.value(), observer);
  choose_profile(request, observer);
  choose_emphasis(request, capabilities);
  choose_guidance(request, asked, model, observer);
  choose_steps(request, asked, model.noise_process());

  Resolution resolution{resolved_from(request, model), request};
  if (request.has_second_pass())
    resolution.second_pass =
        resolve_second_pass(resolution.recorded, resolution.resolved, model, observer);
  resolution.recorded.schedule = spacing_used(resolution.resolved);
  if (!resolution.resolved.uses_deep_cache &&
      !(resolution.second_pass && resolution.second_pass->uses_deep_cache))
    resolution.recorded.fast.reset();
  report_unused(asked, resolution, model, observer);
  return resolution;
}

std::string hires_upscaler_of(const Request& request, const Capabilities& capabilities) {
  // A transformer's latents may hold patches, which cannot be interpolated.
  return request.hires_upscaler.value_or(capabilities.has(Feature::LanguageModel) ? "lanczos"
                                                                                  : "latent");
}

}  // namespace overpaint
