#include "state/control_models.h"

#include "settings/controls.h"
#include "state/session.h"

namespace overpaint {

std::vector<ControlModel> control_models(const Session& session, const std::string& setting) {
  const std::string kind = setting == "control" ? "controlnet" : "ip_adapter";
  const int64_t width = session.description() ? session.description()->context_width : 0;
  std::vector<ControlModel> models =
      session.catalogue.controls.value_or(std::vector<ControlModel>());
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
