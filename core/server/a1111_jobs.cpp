// A1111's routes that make pictures, and those that follow and steer a job.
#include <QImage>
#include <QRegularExpression>
#include <cmath>

#include "media/parameters.h"
#include "server/a1111_request.h"
#include "server/pictures.h"

namespace overpaint::server {
namespace {

std::string infotext_of(const PictureFile& file) {
  return read_parameters_text(file, read_image(file));
}

/// What A1111 calls a processed job's info. Overpaint's notices are its comments.
Json generation_info(const std::vector<ApiPicture>& pictures, const Request& asked,
                     const Texts& notices) {
  const Request& first = pictures.empty() ? asked : pictures.front().settings;
  const Size size = first.size.value_or(Size());
  Json info{{"prompt", first.prompt.value_or("")},
            {"negative_prompt", first.negative.value_or("")},
            {"seed", first.seed.value()},
            {"subseed", first.variation_seed.value_or(0)},
            {"subseed_strength", first.variation_strength.value_or(0)},
            {"width", size.width},
            {"height", size.height},
            {"sampler_name", a1111_label(first.sampler.value_or("euler"), first)},
            {"cfg_scale", first.guidance.value_or(1)},
            {"steps", first.steps.value_or(0)},
            {"batch_size", first.batch.value_or(1)},
            {"clip_skip", first.clip_skip.value_or(1)},
            {"sd_model_name", model_label(first.model.value_or(""))},
            {"sd_model_hash", nullptr},
            {"denoising_strength", first.hires_strength.value_or(first.strength.value_or(0))},
            {"index_of_first_image", 0},
            {"comments", join(notices, "\n")}};
  for (const char* name :
       {"all_prompts", "all_negative_prompts", "all_seeds", "all_subseeds", "infotexts"})
    info[name] = Json::array();
  for (const auto& [png, settings] : pictures) {
    info["all_prompts"].push_back(info["prompt"]);
    info["all_negative_prompts"].push_back(info["negative_prompt"]);
    info["all_seeds"].push_back(settings.seed.value());
    info["all_subseeds"].push_back(settings.variation_seed.value_or(0));
    const std::string text = infotext_of({"the result", png});
    info["infotexts"].push_back(text);
    static const QRegularExpression hash(", Model hash: ([0-9a-f]+), Model: ");
    if (const auto match = hash.match(QString::fromStdString(text)); match.hasMatch())
      info["sd_model_hash"] = match.captured(1).toStdString();
  }
  return info;
}

Json paint(Services& services, A1111Job (*read)(Fields&, Services&), const HttpCall& call) {
  Fields fields = Fields::of_body(call.body);
  const A1111Job job = read(fields, services);
  const bool sends_images = fields.flag("send_images", true);
  std::vector<ApiPicture> pictures;
  std::vector<Blob> hints;
  Texts notices;
  services.queue.run(call, [&](RunningJob& running) {
    pictures = services.generate(job.batches, running);
    for (const PreprocessRequest& hint : job.hints) {
      if (running.stop().stop_requested()) break;
      hints.push_back(services.engine.run(jobs::kPreprocess, hint, running).attachments.front());
    }
    notices = running.notices();
  });
  if (const Texts unknown = fields.unread(); !unknown.empty())
    notices.push_back(str("A1111 has no such fields, so they are ignored: ", join(unknown), "."));

  Json images = Json::array();
  if (sends_images) {
    for (const ApiPicture& picture : pictures) images.push_back(to_base64(*picture.png));
    for (const Blob& hint : hints) images.push_back(to_base64(*hint));
  }
  Json parameters = fields.all();
  if (!fields.flag("include_init_images", false)) {
    for (const char* name : {"init_images", "mask"}) parameters.erase(name);
  }
  return {{"images", std::move(images)},
          {"parameters", std::move(parameters)},
          {"info", json_text(generation_info(pictures, job.batches.front(), notices))}};
}

/// Sets the size that A1111's extras would give, and how the picture is brought to it.
void read_enlarged_size(Fields& fields, Size own, Request& request) {
  constexpr int kMaxEnlargedSide = 8192;
  double scale = fields.number("upscaling_resize").value_or(2);
  const bool is_by_size = fields.choice("resize_mode", {"Scale by", "Scale to"}, 0) == 1;
  if (is_by_size) {
    request.size = Size{fields.integer("upscaling_resize_w", 512, 8, kMaxEnlargedSide),
                        fields.integer("upscaling_resize_h", 512, 8, kMaxEnlargedSide)};
    request.fit = "crop";
    if (fields.flag("upscaling_crop", true)) return;
    scale =
        std::max(1.0 * request.size->width / own.width, 1.0 * request.size->height / own.height);
  }
  if (scale * std::min(own.width, own.height) < 8 ||
      scale * std::max(own.width, own.height) > kMaxEnlargedSide)
    throw fields.error(is_by_size ? "upscaling_resize_w" : "upscaling_resize",
                       str("must give sides of 8 to ", kMaxEnlargedSide, " pixels"));
  const auto scaled = [&](int side) { return static_cast<int>(std::lround(side * scale)); };
  request.size = Size{scaled(own.width), scaled(own.height)};
  request.fit = "stretch";
}

Json enlarge(Services& services, const HttpCall& call) {
  Fields fields = Fields::of_body(call.body);
  for (const char* name : {"gfpgan_visibility", "codeformer_visibility"})
    fields.require_default(name, {0});
  if (fields.text("upscaler_2").value_or("None") != "None")
    fields.require_default("extras_upscaler_2_visibility", {0});
  Request request = services.options.request_with();
  const PictureFile& picture =
      request.image.emplace(inline_picture(fields.value("image"), "image"));
  request.upscaler = find_upscaler(fields, "upscaler_1", "None", services.models);
  if (request.upscaler->starts_with("latent"))
    throw fields.error("upscaler_1", "is for a second pass only");
  request.strength = 0;
  read_enlarged_size(fields, size_of(picture), request);
  Blob png;
  services.queue.run(call, [&](RunningJob& job) {
    if (request.size->area() > size_of(picture).area()) {
      png = services.engine.run(jobs::kGenerate, request, job).attachments.front();
    } else {
      png = make_blob(encode_png(fit(decode_picture(picture), *request.size, *request.fit)));
    }
  });
  return {{"image", to_base64(*png)}, {"html_info", ""}};
}

Json png_info(const HttpCall& call) {
  Fields fields = Fields::of_body(call.body);
  const std::string text = infotext_of(inline_picture(fields.value("image"), "image"));
  Json parameters = Json::object();
  for (const auto& [key, value] : parameter_pairs(text)) parameters[key] = value;
  return {{"info", text}, {"items", Json::object()}, {"parameters", parameters}};
}

Json progress(Services& services, const HttpCall& call) {
  const JobStatus status = services.queue.status();
  const double share = status.share();
  const bool skips_preview = Fields(call.query).flag("skip_current_image", false);
  return {
      {"progress", share},
      {"eta_relative", share > 0.01 ? status.since_start.seconds() * (1 / share - 1) : 0},
      {"state",
       {{"skipped", false},
        {"interrupted", status.is_interrupted},
        {"job", status.batches > 0 ? "Overpaint" : ""},
        {"job_count", status.batches},
        {"job_no", status.finished},
        {"sampling_step", status.steps.done},
        {"sampling_steps", status.steps.total}}},
      {"current_image",
       status.preview && !skips_preview ? Json(to_base64(encode_png(*status.preview))) : Json()},
      {"textinfo", status.text.empty() ? Json() : Json(status.text)}};
}

}  // namespace

Routes a1111_job_routes(Services& services) {
  const auto interrupt = [&services](const HttpCall&) {
    services.queue.interrupt();
    return Json::object();
  };
  const auto set_options = [&services](const HttpCall& call) {
    services.options.set(Fields::of_body(call.body));
    return Json();
  };
  return {
      {"POST", "/sdapi/v1/txt2img", std::bind_front(paint, std::ref(services), read_txt2img), true},
      {"POST", "/sdapi/v1/img2img", std::bind_front(paint, std::ref(services), read_img2img), true},
      {"POST", "/sdapi/v1/extra-single-image", std::bind_front(enlarge, std::ref(services)), true},
      {"POST", "/sdapi/v1/png-info", png_info},
      {"GET", "/sdapi/v1/progress", std::bind_front(progress, std::ref(services))},
      {"POST", "/sdapi/v1/interrupt", interrupt},
      {"GET", "/sdapi/v1/options", [&services](const HttpCall&) { return services.options.all(); }},
      {"POST", "/sdapi/v1/options", set_options}};
}

}  // namespace overpaint::server
