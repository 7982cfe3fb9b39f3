#include "pipelines/resolve.h"

#include <cmath>

#include "base/errors.h"
#include "pipelines/modes/upscaling.h"
#include "pipelines/unused_settings.h"
#include "settings/settings.h"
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
  const bool own_sampler = is_a1111_only(sampler_named(request.sampler.value()));
  if (own_sampler || request.schedule == "sgm_uniform") {
    const std::string& name = (own_sampler ? request.sampler : request.schedule).value();
    if (request.profile == "diffusers")
      throw InputError("The diffusers profile has no ", name, ": use --profile a1111.");
    if (!request.profile)
      observer.notice(str("The a1111 profile is used, as only it has ", name, "."));
    request.profile = "a1111";
  }
  request.profile = request.profile.value_or("diffusers");
}

/// Emphasis stays unset where no word has a weight, so that the picture's record claims none.
void choose_emphasis(Request& request, const Capabilities& capabilities) {
  const auto has_weights = [](const std::optional<std::string>& text) {
    return std::ranges::any_of(parse_prompt(text.value_or("")).phrases,
                               [](const Phrase& phrase) { return phrase.weight != 1; });
  };
  if (request.prompt_syntax == "plain" || !capabilities.applies("emphasis") ||
      (!has_weights(request.prompt) && !has_weights(request.negative))) {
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
  if (request.strength_means == "sigma") return process.schedule_from(strength, options);
  return last_steps(process, options, process.steps_run(options.steps, strength, options.profile));
}

Mode mode_of(const Request& request, const Capabilities& capabilities) {
  if (capabilities.has(Feature::Upscaling)) return Mode::Upscaling;
  if (request.mask) return Mode::Inpainting;
  return request.image ? Mode::ImageToImage : Mode::TextToImage;
}

Fit fit_of(const Request& request) {
  if (request.fit == "pad") return Fit::Pad;
  return request.fit == "stretch" ? Fit::Stretch : Fit::Crop;
}

ResolvedRequest resolved_from(const Request& request, const Model& model) {
  const Profile profile = profile_of(request);
  const ScheduleOptions options{sampler_named(request.sampler.value()),
                                spacing_named(request.schedule.value_or("")), profile,
                                request.steps.value(), request.size.value()};
  return {.mode = mode_of(request, model.capabilities),
          .size = options.size,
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
          .upscales_latents = request.upscaler.has_value(),
          .noise_level = request.noise_level.value_or(0),
          .refiner_start = request.refiner_start.value_or(1),
          .tile = request.tile.value_or(0),
          .vae_tile = request.vae_tile.value_or(0)};
}

}  // namespace

Size choose_size(std::optional<Size> asked, std::optional<Size> input,
                 const Capabilities& capabilities, Observer& observer) {
  const int side = capabilities.native_side;
  const int multiple = capabilities.size_step;
  const auto most = static_cast<int>(find_setting("size").most);
  const auto fit = [&](double length) {
    return std::clamp(static_cast<int>(length) / multiple * multiple, multiple, most);
  };

  const Size wanted = asked.value_or(input.value_or(Size{side, side}));
  const double excess = static_cast<double>(wanted.area()) / side / side;
  if (!asked && is_too_large(wanted, side)) {
    const double scale = 1 / std::sqrt(excess);
    const Size size{fit(wanted.width * scale + multiple / 2.0),
                    fit(wanted.height * scale + multiple / 2.0)};
    observer.notice(
        str("The ", wanted.text(), " picture is scaled to ", size.text(),
            ", the area that this model was trained on; set a size to choose another."));
    return size;
  }
  const Size size{fit(wanted.width), fit(wanted.height)};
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
  if (request.strength_means == "auto")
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
  const Spacing used = resolution.resolved.schedule.spacing;
  resolution.recorded.schedule =
      used == Spacing::Default ? std::nullopt : std::optional(name_of(used));
  report_unused(asked, resolution, model, observer);
  return resolution;
}

}  // namespace overpaint
