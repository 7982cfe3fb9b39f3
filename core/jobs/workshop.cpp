#include "jobs/workshop.h"

#include <nlohmann/json.hpp>

#include "media/parameters.h"
#include "models/catalogue.h"
#include "pipelines/painter.h"
#include "settings/settings.h"

namespace overpaint {

Workshop::Workshop() = default;
Workshop::~Workshop() = default;

Result Workshop::generate(Request request, Observer& observer, Stages& stages) {
  const Target target = choose_target(request, observer);
  if (!request.model) request.model = default_model(target.device);
  {
    const StageMeter meter(stages, "load");
    open(*request.model, observer);
    if (!painter_ || painter_->target() != target)
      painter_ = std::make_unique<Painter>(model_, target);
  }
  const Painting painting = painter_->paint(request, {observer, stages});
  return {encode_png(painting.picture, parameters_text(painting.request)), painting.request};
}

Json Workshop::describe(const std::string& name, Observer& observer) {
  open(name, observer);
  return {{"name", name},
          {"family", name_of(model_->architecture.family)},
          {"native_side", model_->architecture.native_side()},
          {"description", model_->description},
          {"defaults", settings_to_json(model_->defaults)}};
}

void Workshop::open(const std::string& name, Observer& observer) {
  if (name == name_) return;
  // The model in memory goes only once the new one has proved sound.
  model_ = std::make_shared<const Model>(open_model(name, observer));
  painter_.reset();
  name_ = name;
  if (!model_->description.empty()) observer.notice(model_->description);
}

Json describe_catalogue() {
  const Device device = cuda_obstacle() ? Device::Cpu : Device::Cuda;
  Json models = Json::array();
  for (const CatalogueEntry& entry : catalogue(device)) {
    models.push_back({{"name", entry.name},
                      {"title", entry.title},
                      {"licence", entry.licence},
                      {"bytes", entry.bytes},
                      {"installed", entry.installed}});
  }
  return {{"device", name_of(device)}, {"default", default_model(device)}, {"models", models}};
}

}  // namespace overpaint
