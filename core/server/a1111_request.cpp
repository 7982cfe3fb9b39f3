#include "server/a1111_request.h"

#include "media/hires_parameters.h"
#include "server/controlnet.h"
#include "server/pictures.h"

namespace overpaint::server {
namespace {

constexpr int kMaxSide = 8192;

void refuse_unsupported_fields(Fields& fields) {
  for (const char* name :
       {"restore_faces", "tiling", "s_churn", "s_tmin", "s_tmax", "s_min_uncond",
        "token_merging_ratio", "token_merging_ratio_hr", "firstphase_width", "firstphase_height"})
    fields.require_default(name, {0});
  for (const char* name : {"seed_resize_from_w", "seed_resize_from_h"})
    fields.require_default(name, {0, -1});
  for (const char* name : {"s_noise", "initial_noise_multiplier"})
    fields.require_default(name, {1});
  for (const char* name : {"infotext", "firstpass_image", "latent_mask", "controlnet_units"})
    fields.require_default(name);
  fields.require_default("styles", {Json::array({""}), Json::array({"None"})});
  fields.require_default("script_name", {"None"});
  fields.require_default("disable_extra_networks", {false});
  // These are about A1111's own files, or only for models and scripts that are refused anyway.
  fields.ignore({"save_images", "do_not_save_samples", "do_not_save_grid", "include_init_images",
                 "comments", "force_task_id", "script_args", "image_cfg_scale",
                 "distilled_cfg_scale", "hr_distilled_cfg", "mask_round",
                 "override_settings_restore_afterwards", "send_images"});
}

/// Reads a sampler or a schedule by A1111's name for it. A sampler's name may end with a
/// schedule's.
void read_sampling(Fields& fields, const char* name, const char* setting, Request& request) {
  const std::optional<std::string> given = fields.text(name);
  if (!given || given->starts_with("Use same")) return;
  Provenance found{.tool = "A1111", .settings = request};
  found.take_foreign(setting, *given, name);
  if (found.not_honoured.empty()) return void(request = found.settings);
  ApiError error =
      fields.error(name, str("is ", brief(*given), ", which is not in /sdapi/v1/",
                             setting == std::string_view("sampler") ? "samplers" : "schedulers"));
  error.status = 400;
  if (setting == std::string_view("sampler")) error.detail = "Sampler not found";
  throw ApiError(error);
}

void read_sampler(Fields& fields, Request& request) {
  read_sampling(fields, fields.text("sampler_name") ? "sampler_name" : "sampler_index", "sampler",
                request);
  fields.ignore({"sampler_index"});
  read_sampling(fields, "scheduler", "schedule", request);
  const std::string sampler = request.sampler.value_or("");
  if (sampler == "ddim") return fields.assign("eta", "eta", request);
  request.eta.reset();
  if (sampler == "euler_a" || sampler.ends_with("sde")) fields.require_default("eta", {1});
  fields.ignore({"eta"});
}

Request read_common(Fields& fields, Services& services) {
  refuse_unsupported_fields(fields);
  const Fields overrides = fields.object("override_settings");
  Request request = services.options.request_with(overrides.all(), overrides.path_of(""));
  request.prompt = "";
  fields.assign("prompt", "prompt", request);
  services.models.check_lora_tags(*request.prompt);
  fields.assign("negative_prompt", "negative", request);
  fields.assign("steps", "steps", request);
  fields.assign("cfg_scale", "guidance", request);
  if (fields.number("seed") != -1) fields.assign("seed", "seed", request);
  if (fields.number("subseed_strength") > 0) {
    fields.assign("subseed_strength", "variation-strength", request);
    if (fields.number("subseed") != -1) fields.assign("subseed", "variation-seed", request);
  }
  fields.ignore({"subseed"});
  if (fields.number("clip_skip") > 1) fields.assign("clip_skip", "clip-skip", request);
  if (fields.number("width") || fields.number("height"))
    request.size =
        Size{fields.integer("width", 512, 8, kMaxSide), fields.integer("height", 512, 8, kMaxSide)};
  const int batch = fields.integer("batch_size", 1, 1, kMaxApiPictures);
  if (batch > 1) request.batch = batch;
  request.count = batch * fields.integer("n_iter", 1, 1, kMaxApiPictures);
  read_sampler(fields, request);
  if (const auto refiner = fields.text("refiner_checkpoint"); refiner && refiner != "None") {
    request.refiner = services.models.find("checkpoint", *refiner, "refiner_checkpoint");
    fields.assign("refiner_switch_at", "refiner-start", request);
  }
  fields.ignore({"refiner_switch_at"});
  return request;
}

void read_second_pass(Fields& fields, ModelList& models, Request& request) {
  const int width = fields.integer("hr_resize_x", 0, 0, kMaxSide);
  const int height = fields.integer("hr_resize_y", 0, 0, kMaxSide);
  const Size first = request.size.value_or(Size{1, 1});
  if (width == 0 && height == 0) {
    request.hires_scale = 2;
    fields.assign("hr_scale", "hires-scale", request);
  } else {
    request.hires_size = Size{width > 0 ? width : height * first.width / first.height,
                              height > 0 ? height : width * first.height / first.width};
  }
  fields.assign("denoising_strength", "hires-strength", request);
  if (fields.number("hr_second_pass_steps") != 0)
    fields.assign("hr_second_pass_steps", "hires-steps", request);
  if (fields.text("hr_upscaler"))
    request.hires_upscaler = find_upscaler(fields, "hr_upscaler", "", models);
  fields.assign("hr_prompt", "hires-prompt", request);
  fields.assign("hr_negative_prompt", "hires-negative", request);
  fields.assign("hr_cfg", "hires-guidance", request);
  Request own;
  read_sampling(fields, "hr_sampler_name", "sampler", own);
  read_sampling(fields, "hr_scheduler", "schedule", own);
  request.hires_sampler = own.sampler;
  request.hires_schedule = own.schedule;
  fields.require_default("hr_checkpoint_name", {"Use same checkpoint"});
  fields.require_default("hr_additional_modules", {Json::array({"Use same choices"})});
}

/// Sets the picture, and the mask if there is one. `how` is a value of the setting "fit".
void read_input(Fields& fields, const PictureFile& picture, const std::string& how,
                Request& request) {
  request.image = picture;
  if (!fields.text("mask")) return void(request.fit = how);
  Mask mask = a1111_mask(inline_picture(fields.value("mask"), "mask"));
  if (fields.flag("inpainting_mask_invert", false)) mask = inverted(std::move(mask));
  // A1111 repaints everything for a mask that marks nothing.
  if (!bounds_of(mask)) return void(request.fit = how);
  if (fields.choice("inpainting_fill", {"fill", "original"}, 0) == 0)
    request.image = with_mask_filled(picture, mask);
  request.mask = mask_file(mask);
  for (const char* name : {"mask_blur_x", "mask_blur_y", "mask_blur"})
    fields.assign(name, "mask-blur", request);
  if (!fields.number("mask_blur"))
    fields.require_default("mask_blur_x", {fields.value("mask_blur_y")});
  if (fields.flag("inpaint_full_res", true)) {
    request.mask_area = "masked";
    request.mask_padding = 0;
    fields.assign("inpaint_full_res_padding", "mask-padding", request);
  } else {
    request.mask_area = "whole";
    fit_to_size(request, how);
  }
}

/// Reads the scripts, and keeps the overrides if the client asks for that.
std::vector<PreprocessRequest> read_scripts(Fields& fields, Services& services, Request& request) {
  std::vector<PreprocessRequest> hints;
  Fields scripts = fields.object("alwayson_scripts");
  for (const std::string& name : scripts.unread()) {
    Fields script = scripts.object(name);
    if (lower_case(name) == "controlnet") {
      hints = read_controlnet_units(script, services.models, request);
    } else if (const Json& arguments = script.list("args");
               !arguments.empty() && arguments[0] != false) {
      throw scripts.error(name, "is a script that Overpaint does not have");
    }
  }
  check_amount(request, "n_iter");
  if (!fields.flag("override_settings_restore_afterwards", true))
    services.options.set(fields.object("override_settings"));
  return hints;
}

void ignore_second_pass(Fields& fields) {
  fields.ignore({"enable_hr", "hr_scale", "hr_resize_x", "hr_resize_y", "hr_upscaler",
                 "hr_second_pass_steps", "hr_prompt", "hr_negative_prompt", "hr_cfg",
                 "hr_sampler_name", "hr_scheduler", "hr_checkpoint_name", "hr_additional_modules",
                 "denoising_strength"});
}

}  // namespace

std::string find_upscaler(Fields& fields, const std::string& name, const std::string& fallback,
                          ModelList& models) {
  const std::string own = upscaler_named(fields.text(name).value_or(fallback));
  return is_resize_filter(own) ? own : models.find("upscaler", own, name);
}

A1111Job read_txt2img(Fields& fields, Services& services) {
  Request request = read_common(fields, services);
  if (fields.flag("enable_hr", false)) read_second_pass(fields, services.models, request);
  ignore_second_pass(fields);
  std::vector<PreprocessRequest> hints = read_scripts(fields, services, request);
  return {split_into_batches(request), std::move(hints)};
}

A1111Job read_img2img(Fields& fields, Services& services) {
  Request request = read_common(fields, services);
  request.strength = 0.75;
  fields.assign("denoising_strength", "strength", request);
  const Json& given = fields.list("init_images");
  if (given.empty()) throw ApiError(404, "Init image not found", "init_images");
  const int batch = request.batch.value_or(1);
  if (given.size() > 1 && std::ssize(given) != batch)
    throw fields.error("init_images", "must have one picture, or one for each of batch_size");
  const std::string how = std::array{"stretch", "crop", "pad"}.at(
      fields.choice("resize_mode", {"Just resize", "Crop and resize", "Resize and fill"}, 0));

  std::vector<Request> inputs(given.size(), request);
  for (size_t index = 0; index < given.size(); ++index)
    read_input(fields, inline_picture(given[index], "init_images"), how, inputs[index]);
  request = inputs.front();
  // A1111 has no second pass in img2img, and the mask's fields do nothing without a mask.
  ignore_second_pass(fields);
  fields.ignore({"inpainting_mask_invert", "inpainting_fill", "mask_blur", "mask_blur_x",
                 "mask_blur_y", "inpaint_full_res", "inpaint_full_res_padding"});
  std::vector<PreprocessRequest> hints = read_scripts(fields, services, request);

  if (inputs.size() > 1) request.batch.reset();
  std::vector<Request> batches = split_into_batches(request);
  for (size_t index = 0; Request & each : batches) {
    const Request& input = inputs[index++ % inputs.size()];
    each.image = input.image;
    each.mask = input.mask;
  }
  return {std::move(batches), std::move(hints)};
}

}  // namespace overpaint::server
