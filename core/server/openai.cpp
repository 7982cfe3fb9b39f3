// OpenAI's routes for pictures.
#include <QImage>
#include <chrono>

#include "media/provenance.h"
#include "server/pictures.h"
#include "server/services.h"

namespace overpaint::server {
namespace {

/// A request for pictures, and the format that they are wanted in.
struct OpenAiJob {
  Request request;
  std::string format;
};

OpenAiJob read_openai_fields(Fields& fields, Services& services) {
  Json overrides = Json::object();
  // Clients name one of OpenAI's own models unless they are told otherwise.
  const std::string model = fields.text("model").value_or("dall-e");
  if (!model.starts_with("dall-e") && !model.starts_with("gpt-image")) {
    services.models.find("checkpoint", model, "model");
    overrides["sd_model_checkpoint"] = model;
  }
  Request request = services.options.request_with(overrides);
  fields.assign("prompt", "prompt", request);
  if (!request.prompt) throw fields.error("prompt", "is required");
  services.models.check_lora_tags(*request.prompt);
  request.count = fields.integer("n", 1, 1, kMaxApiPictures);
  if (fields.text("size") != "auto") fields.assign("size", "size", request);
  if (request.sampler != "ddim") request.eta.reset();

  if (fields.text("response_format").value_or("b64_json") != "b64_json")
    throw fields.error("response_format",
                       "must be b64_json, since no pictures are kept for download");
  if (fields.flag("stream", false)) throw fields.error("stream", "is not supported");
  fields.require_default("quality", {"auto", "standard"});
  fields.require_default("background", {"auto", "opaque"});
  fields.require_default("style", {"vivid"});
  fields.require_default("input_fidelity", {"low"});
  fields.require_default("output_compression", {100});
  fields.ignore({"user", "moderation", "partial_images"});
  const Texts formats{"png", "jpeg", "webp"};
  const std::string& format = formats[fields.choice("output_format", formats, 0)];
  if (const Texts unknown = fields.unread(); !unknown.empty())
    throw fields.error(unknown.front(), "is not one of this API's");
  return {request, format};
}

/// `prepare` completes the request once it has its turn with the engine.
Json answer_with_pictures(Services& services, const HttpCall& call, OpenAiJob job,
                          const std::function<void(Request&, Observer&)>& prepare) {
  std::vector<ApiPicture> pictures;
  services.queue.run(call, [&](RunningJob& running) {
    prepare(job.request, running);
    check_amount(job.request, "n");
    pictures = services.generate(split_into_batches(job.request), running);
    throw_if_cancelled(running.stop());
  });
  Json data = Json::array();
  for (const ApiPicture& picture : pictures) {
    const auto converted = [&] {
      const PictureFile file{"the result", picture.png};
      const QImage image = read_image(file);
      return encode_for("result." + job.format, image, read_parameters_text(file, image));
    };
    data.push_back({{"b64_json", to_base64(job.format == "png" ? *picture.png : converted())}});
  }
  return {{"created", std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())},
          {"output_format", job.format},
          {"data", std::move(data)}};
}

Json generations(Services& services, const HttpCall& call) {
  Fields fields = Fields::of_body(call.body);
  return answer_with_pictures(services, call, read_openai_fields(fields, services),
                              [](Request&, Observer&) {});
}

/// With a mask, or a picture with holes, those are repainted. Otherwise a model that edits by
/// instruction takes the pictures as references, and any other repaints the one picture.
void read_edit(const Engine& engine, PictureFiles pictures,
               const std::optional<PictureFile>& given_mask, Request& request, Observer& observer) {
  const Texts settings = engine.run(jobs::kDescribe, request, observer).settings.value_or(Texts());
  const bool takes_references = std::ranges::count(settings, "reference") > 0;
  if (pictures.size() > 1 && !takes_references)
    throw ApiError(kUnprocessable,
                   "The field image has several pictures, and this model takes one.", "image");
  const Mask mask = transparent_mask(given_mask.value_or(pictures.front()));
  const bool is_masked = bounds_of(mask).has_value();
  if (given_mask && !is_masked)
    throw ApiError(kUnprocessable,
                   "The field mask has no transparent part, which is what is repainted.", "mask");
  if (is_masked || !takes_references) {
    request.image = pictures.front();
    pictures.erase(pictures.begin());
  }
  if (!pictures.empty()) request.references = std::move(pictures);
  if (!is_masked) return;
  request.mask = mask_file(mask);
  request.image = with_mask_filled(*request.image, mask);
  request.strength = 1;
  fit_to_size(request, "crop");
}

Json edits(Services& services, const HttpCall& call) {
  PictureFiles pictures;
  std::optional<PictureFile> mask;
  Json texts = Json::object();
  for (const auto& [name, content] : call.parts) {
    if (name == "image" || name == "image[]") {
      pictures.push_back(checked_picture(content, "image"));
    } else if (name == "mask") {
      mask = checked_picture(content, "mask");
    } else {
      texts[name] = *content;
    }
  }
  if (pictures.empty() || pictures.size() > kMaxReferences)
    throw ApiError(kUnprocessable,
                   str("The request must be multipart/form-data with 1 to ", kMaxReferences,
                       " files in the field image."),
                   "image");
  Fields fields(texts);
  return answer_with_pictures(
      services, call, read_openai_fields(fields, services),
      std::bind_front(read_edit, std::cref(services.engine), pictures, mask));
}

Json list_openai_models(Services& services, const HttpCall& /*call*/) {
  Json data = Json::array();
  for (const reply::LibraryEntry& entry : services.models.of_kind("checkpoint"))
    data.push_back(
        {{"id", entry.name}, {"object", "model"}, {"created", 0}, {"owned_by", "overpaint"}});
  return {{"object", "list"}, {"data", data}};
}

}  // namespace

Routes openai_routes(Services& services) {
  return {
      {"POST", "/v1/images/generations", std::bind_front(generations, std::ref(services)), true},
      {"POST", "/v1/images/edits", std::bind_front(edits, std::ref(services)), true},
      {"GET", "/v1/models", std::bind_front(list_openai_models, std::ref(services))}};
}

}  // namespace overpaint::server
