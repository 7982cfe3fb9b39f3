#include "state/control_models.h"

#include "settings/controls.h"
#include "state/session.h"
#include "state/text.h"

namespace overpaint {

namespace {

std::vector<ControlModel> models_of_kind(
    const Session& session, const std::string& kind,
    const std::optional<std::vector<ControlModel>>& catalogue) {
  const int64_t width = session.description() ? session.description()->context_width : 0;
  std::vector<ControlModel> models = catalogue.value_or(std::vector<ControlModel>());
  for (const LibraryEntry& entry : session.library.contents().files) {
    if (entry.kind != kind || !entry.problem.empty()) continue;
    std::erase_if(models,
                  [&](const ControlModel& published) { return published.name == entry.source; });
    models.push_back(
        {entry.source, entry.name, "", entry.bytes, entry.kind, entry.context_width, true});
  }
  std::erase_if(models, [&](const ControlModel& model) {
    return model.kind != kind || (model.context_width != 0 && model.context_width != width);
  });
  std::ranges::sort(models, {}, [](const ControlModel& model) {
    return std::pair(!model.installed, model.title);
  });
  return models;
}

}  // namespace

std::vector<ControlModel> control_models(const Session& session, const std::string& setting) {
  return models_of_kind(session, setting == "control" ? "controlnet" : "ip_adapter",
                        session.catalogue.controls);
}

std::vector<ControlModel> upscaler_models(const Session& session) {
  return models_of_kind(session, "upscaler", session.catalogue.additions);
}

std::vector<ControlModel> segmenter_models(const Session& session) {
  return models_of_kind(session, "segmenter", session.catalogue.additions);
}

QString title_with_download(const ControlModel& model) {
  return model.installed
             ? text_of(model.title)
             : QObject::tr("%1 (downloads %2)").arg(text_of(model.title), size_text(model.bytes));
}

bool takes_type(const std::string& file, const std::string& type) {
  const std::string named = control_type_of_name(file);
  return type.empty() || named.empty() || named == "union" || named == type;
}

std::optional<ControlModel> model_for_type(const std::vector<ControlModel>& models,
                                           const std::string& type) {
  const auto found = std::ranges::find_if(models, [&](const ControlModel& model) {
    const std::string named = control_type_of_name(model.name);
    return type.empty() || named == type || named == "union";
  });
  return found == models.end() ? std::nullopt : std::optional(*found);
}

}  // namespace overpaint
