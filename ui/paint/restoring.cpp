#include "paint/restoring.h"

#include <QRegularExpression>

#include "base/strings.h"
#include "engine/session.h"
#include "media/parameters.h"
#include "settings/settings.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QString lookup_key(const QString& kind, const QString& name) {
  static const QRegularExpression suffix(R"(\.(safetensors|ckpt|pt|bin|sft)$)");
  // A1111 joins a file's folders to its name with underscores.
  return kind + ':' + name.toLower().remove(suffix).replace('/', '_');
}

}  // namespace

KnownFiles known_files(const Session& session) {
  KnownFiles known{{lookup_key("checkpoint", kStarterModel), kStarterModel}};
  for (int row = 0; row < session.library.rowCount(); ++row) {
    const LibraryEntry& entry = session.library.entry(row);
    const QString file = entry.source.section('/', -1);
    for (const QString& name : {entry.source.section('/', -2), file, entry.name})
      known[lookup_key(entry.kind, name)] = entry.source;
  }
  const Request present = session.settings();
  for (const auto& [kind, file] : {std::pair("vae", present.vae),
                                   {"checkpoint", present.refiner},
                                   {"checkpoint", present.model}}) {
    if (file) known[lookup_key(kind, text_of(model_label(*file)))] = text_of(*file);
  }
  return known;
}

void find_files(Provenance& found, const KnownFiles& known) {
  const auto source_of = [&](const char* kind, const char* title,
                             const std::string& name) -> std::optional<std::string> {
    const QString source = known.value(lookup_key(kind, text_of(name)));
    if (!source.isEmpty()) return source.toStdString();
    found.pass_over(title, name + ", which is not in your library");
    return std::nullopt;
  };
  Request& settings = found.settings;
  if (settings.model) settings.model = source_of("checkpoint", "Model", *settings.model);
  if (settings.interposer)
    settings.interposer = source_of("other", "Interposer", *settings.interposer);
  if (settings.upscaler)
    settings.upscaler = source_of("other", "Latent upscaler", *settings.upscaler);
  if (settings.refiner) settings.refiner = source_of("checkpoint", "Refiner", *settings.refiner);
  if (settings.vae) settings.vae = source_of("vae", "VAE", *settings.vae);
  for (const auto& [kind, title, list] : {std::tuple("lora", "LoRA", &settings.loras),
                                          {"embedding", "Embedding", &settings.embeddings}}) {
    for (const std::string& entry : std::exchange(*list, std::nullopt).value_or(Texts())) {
      const std::string name = without_weight(entry);
      const std::optional<std::string> source = source_of(kind, title, name);
      if (source) (*list ? **list : list->emplace()).push_back(*source + entry.substr(name.size()));
    }
  }
}

Json restored_values(const Request& recipe, const Json& present) {
  Json values = settings_to_json(recipe);
  for (const Setting& setting : all_settings()) {
    const std::string name(setting.name);
    if (setting.scope == Scope::Engine || setting.holds<PictureFile>()) values.erase(name);
    if (setting.scope == Scope::Engine && present.contains(name)) values[name] = present[name];
  }
  return values;
}

}  // namespace overpaint
