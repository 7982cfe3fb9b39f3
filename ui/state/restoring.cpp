#include "state/restoring.h"

#include <QBuffer>
#include <QImageReader>
#include <QRegularExpression>

#include "base/errors.h"
#include "base/strings.h"
#include "media/parameters.h"
#include "media/picture.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "state/session.h"
#include "state/text.h"

namespace overpaint {
namespace {

QString lookup_key(const QString& kind, const QString& name) {
  static const QRegularExpression suffix(R"(\.(safetensors|ckpt|pt|bin|sft)$)");
  // A1111 joins a file's folders to its name with underscores.
  return kind + ':' + name.toLower().remove(suffix).replace('/', '_');
}

/// Exporting is repeatable, so a JPEG or a WebP is compared with the same export of the original.
bool is_export_of(const PictureFile& file, const QImage& pixels, const Blob& png) {
  const QImage original = read_image({"result", png});
  if (original.size() != pixels.size()) return false;
  QBuffer buffer;
  buffer.setData(QByteArray::fromRawData(file.bytes->data(), std::ssize(*file.bytes)));
  const std::string format = QImageReader(&buffer).format().toStdString();
  if (format != "jpeg" && format != "webp") return from_qimage(original) == from_qimage(pixels);
  const std::string name = format == "jpeg" ? "export.jpg" : "export.webp";
  return from_qimage(read_image({name, make_blob(encode_for(name, original, ""))})) ==
         from_qimage(pixels);
}

}  // namespace

KnownFiles known_files(const Session& session) {
  KnownFiles known{{lookup_key("checkpoint", kStarterModel), kStarterModel}};
  for (const auto& list : {session.catalogue.controls, session.catalogue.additions}) {
    for (const auto& entry : list.value_or(std::vector<reply::Catalogue::Control>())) {
      if (!entry.installed) continue;
      const QString name = text_of(entry.name);
      for (const QString& label : {name, name.section('/', -1)})
        known[lookup_key(text_of(entry.kind), label)] = name;
    }
  }
  for (const LibraryEntry& entry : session.library.contents().files) {
    const QString source = text_of(entry.source);
    for (const QString& name :
         {source.section('/', -2), source.section('/', -1), text_of(entry.name)})
      known[lookup_key(text_of(entry.kind), name)] = source;
  }
  const Request present = session.settings();
  for (const auto& [kind, file] : {std::pair("vae", present.vae),
                                   {"text_encoder", present.text_encoder},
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
  for (std::optional<std::string>* upscaler : {&settings.upscaler, &settings.hires_upscaler}) {
    if (!*upscaler || is_resize_filter(**upscaler)) continue;
    // The library lists a latent adapter as a file of no known kind.
    const bool is_adapter = known.contains(lookup_key("other", text_of(**upscaler)));
    *upscaler = source_of(is_adapter ? "other" : "upscaler", "Upscaler", **upscaler);
  }
  if (settings.refiner) settings.refiner = source_of("checkpoint", "Refiner", *settings.refiner);
  if (settings.text_encoder)
    settings.text_encoder = source_of("text_encoder", "Text encoder", *settings.text_encoder);
  if (settings.vae) settings.vae = source_of("vae", "VAE", *settings.vae);
  // A control whose file is missing is kept, since the Control panel offers another in its place.
  for (const auto& [list, field, kind, title] :
       {std::tuple(&settings.controls, "file", "controlnet", "ControlNet"),
        {&settings.controls, "depth-model", "depth_estimator", "Depth model"},
        {&settings.ip_adapters, "file", "ip_adapter", "IP-Adapter"},
        {&settings.ip_adapters, "encoder", "image_encoder", "Image encoder"}}) {
    if (!*list) continue;
    for (Record& record : **list) {
      if (const auto* name = record.find<std::string>(field))
        record.fields[field] = source_of(kind, title, *name).value_or(*name);
    }
  }
  for (const auto& [kind, title, list] : {std::tuple("lora", "LoRA", &settings.loras),
                                          {"embedding", "Embedding", &settings.embeddings}}) {
    for (const std::string& entry : std::exchange(*list, std::nullopt).value_or(Texts())) {
      const std::string name = without_weight(entry);
      const std::optional<std::string> source = source_of(kind, title, name);
      if (!source) continue;
      if (!*list) list->emplace();
      (*list)->push_back(*source + entry.substr(name.size()));
    }
  }
}

Json restored_values(const Request& request, const Json& present) {
  Json values = settings_to_json(request);
  for (const Setting& setting : all_settings()) {
    const std::string name(setting.name);
    if (setting.scope == Scope::Engine || setting.has_pictures()) values.erase(name);
    if (setting.scope == Scope::Engine && present.contains(name)) values[name] = present[name];
  }
  return values;
}

Request without_automatic(Request request, const Texts& automatic) {
  if (std::ranges::count(automatic, "size") > 0) request.size.reset();
  if (std::ranges::count(automatic, "mask-area") > 0) request.mask_area.reset();
  return request;
}

std::optional<Size> remove_inpainting_size(Request& request, const AutomaticSettings& automatic) {
  if (automatic || (!request.mask && !request.mask_area)) return std::nullopt;
  return std::exchange(request.size, std::nullopt);
}

bool has_lost_input(const Request& request) {
  // The engine records these settings only where they had a picture, or a mask, to act on.
  return ((request.strength || request.noise_level) && !request.image) ||
         (request.mask_area && !request.mask) || (request.reference_size && !request.references) ||
         lacks_control_picture(request);
}

QList<GalleryEntry> results_like(const Request& request, const Gallery& gallery) {
  // Live mode makes many pictures with the same settings, and each candidate has to be decoded.
  constexpr int kMostCandidates = 200;
  QList<GalleryEntry> candidates;
  if (!request.seed) return candidates;
  const Json recorded = settings_to_json(request);
  for (const qint64 id : gallery.search(QString("seed:%1").arg(*request.seed), false).ids) {
    const std::optional<GalleryEntry> entry = gallery.find(id);
    const auto agrees = [&](const char* name) {
      return entry->settings.value(name, Json()) == recorded.value(name, Json());
    };
    if (entry && std::ranges::all_of(std::array{"steps", "guidance", "strength", "size"}, agrees))
      candidates.append(*entry);
    if (candidates.size() == kMostCandidates) break;
  }
  return candidates;
}

std::optional<GeneratedPicture> find_original(const PictureFile& file,
                                              const QList<GalleryEntry>& candidates) {
  const QImage pixels = read_image(file);
  for (const GalleryEntry& entry : candidates) {
    try {
      GeneratedPicture result = read_gallery_entry(entry);
      if (!has_lost_input(result.request) && is_export_of(file, pixels, result.png)) return result;
    } catch (const InputError&) {
      continue;  // Its file has been removed or damaged.
    }
  }
  return std::nullopt;
}

}  // namespace overpaint
