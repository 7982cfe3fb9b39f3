#include "pipelines/unused_settings.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

void report_inapplicable(const Request& asked, const Model& model, Observer& observer) {
  const Json settings = settings_to_json(settings_of(Scope::Picture, asked));
  for (const auto& [name, value] : settings.items()) {
    if (model.capabilities.applies(name) || bare_text(value).empty()) continue;
    if (name == "noise-level") {
      observer.notice("The noise level has an effect only with an upscaling model.");
    } else if (name == "strength") {
      observer.notice("Strength has no effect with an upscaling model.");
    } else {
      observer.notice(
          str("The setting ", name, " has no effect with this ", model.family, " model."));
    }
  }
}

void report_scheduler(const Request& asked, const ResolvedRequest& resolved,
                      const SchedulerNotes& notes, Observer& observer) {
  const Sampler sampler = resolved.schedule_options.sampler;
  for (const std::string& notice : resolved.schedule.notices) observer.notice(notice);
  if (!asked.sampler && sampler == notes.substitute && !notes.missing_class.empty()) {
    observer.notice(str("The model's ", notes.missing_class,
                        " is not one of Overpaint's samplers, so ", name_of(sampler), " is used."));
  }
  // The a1111 profile follows no scheduler of diffusers to begin with.
  if (resolved.profile == Profile::Diffusers && notes.ignored_options.contains(sampler)) {
    observer.notice(str("The ", name_of(sampler),
                        " sampler ignores this in the model's scheduler: ",
                        join(notes.ignored_options.at(sampler)), "."));
  }
}

}  // namespace

void unset_unused(Request& request, const Capabilities& capabilities, std::optional<Size> input) {
  for (const Setting& setting : all_settings()) {
    if (capabilities.applies(setting.name)) continue;
    std::visit([](auto* member) { member->reset(); }, setting.find_member(request));
  }
  if (!request.has_second_pass()) remove_second_pass(request);
  if (request.sampler != "ddim" && request.hires_sampler != "ddim") request.eta.reset();
  if (!request.image) request.strength.reset();
  // For a transformer's second pass, steps are not the default.
  const bool keeps_meaning =
      request.has_second_pass() &&
      (request.strength_means == "sigma" || capabilities.has(Feature::LanguageModel));
  if (!keeps_meaning && (!request.strength || request.strength_means == "steps"))
    request.strength_means.reset();
  if (!request.references) request.reference_size.reset();
  if (!request.refiner) request.interposer.reset();
  if (!request.refiner) request.refiner_start.reset();
  if (!request.image || request.mask) request.fit.reset();
  if (!request.mask) request.mask_blur = request.mask_padding = std::nullopt;
  if (!request.mask) request.mask_area = request.mask_means = std::nullopt;
  if (request.mask || !input || input->area() >= request.size.value().area())
    request.upscaler.reset();
  if (request.variation_strength == 0) request.variation_strength.reset();
  if (!request.variation_strength) request.variation_seed.reset();
}

void report_unused(const Request& asked, const Resolution& resolution, const Model& model,
                   Observer& observer) {
  const Request& used = resolution.recorded;
  const Capabilities& capabilities = model.capabilities;
  const bool repaints = capabilities.has(Feature::Repainting);
  if (asked.schedule && asked.schedule != used.schedule) {
    observer.notice(str("The ", used.sampler.value(), " sampler has no ", *asked.schedule,
                        " schedule, so it keeps ", used.schedule.value_or("its own"),
                        " timesteps."));
  }
  if (asked.strength && !used.image) observer.notice("Strength has no effect without a picture.");
  report_inapplicable(asked, model, observer);
  if (asked.reference_size && !used.references && capabilities.has(Feature::References))
    observer.notice("The reference size has no effect without a reference.");
  if (asked.interposer && !used.interposer)
    observer.notice("The interposer has no effect without a refiner.");
  if (asked.upscaler && !used.upscaler)
    observer.notice("The upscaler has an effect only where an unmasked picture is enlarged.");
  Request second_pass;
  static_cast<SecondPassSettings&>(second_pass) = asked;
  second_pass.hires_upscaler = asked.hires_upscaler;
  if (repaints && !used.has_second_pass() && !settings_to_json(second_pass).empty())
    observer.notice("The settings of a second pass have no effect without its scale or its size.");
  if (asked.eta > 0 && !used.eta) observer.notice("Eta has an effect only with the ddim sampler.");
  if (!asked.negative.value_or("").empty() && used.negative &&
      !capabilities.uses_negative_prompt(resolution.resolved.guidance)) {
    observer.notice("The negative prompt has no effect with this model at this guidance.");
  }
  if (asked.fast == true && !used.fast && capabilities.has(Feature::DeepCache))
    observer.notice(str("The setting fast has no effect in tiles, or with fewer than ",
                        kFewestFastSteps, " steps."));
  if (asked.variation_seed && !used.variation_seed)
    observer.notice("The variation seed has no effect without a variation strength.");
  if (repaints && !used.mask &&
      (asked.mask_blur || asked.mask_area || asked.mask_padding || asked.mask_means))
    observer.notice("The mask's settings have no effect without a mask.");
  if (repaints && asked.refiner_start && !used.refiner)
    observer.notice("The refiner's start has no effect without a refiner.");
  report_scheduler(asked, resolution.resolved, model.scheduler_notes, observer);
}

}  // namespace overpaint
