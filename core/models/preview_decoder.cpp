#include "models/preview_decoder.h"

#include "base/errors.h"
#include "graph/graph_json.h"
#include "models/folder_files.h"
#include "models/locate.h"
#include "models/model.h"
#include "models/weight_checks.h"
#include "nets/tiny_decoder.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// The decoder's tensors under diffusers' names. The original counts its clamp as the first layer.
WeightSource decoder_weights(WeightSource file) {
  if (file.has_prefix("decoder.layers.")) return file.take("decoder.");
  WeightSource weights = file.take(file.has_prefix("taesd_decoder.") ? "taesd_decoder." : "");
  weights.rename([](const std::string& name) {
    const size_t dot = name.find('.');
    const std::optional<double> number = parse_number(name.substr(0, dot));
    return number && dot != std::string::npos ? str("layers.", *number - 1, name.substr(dot))
                                              : name;
  });
  return weights;
}

NetworkSpec open_named(const std::string& name, const Model& model, Observer& observer) {
  const Location location = locate(name, FileKind::PreviewDecoder, observer);
  const WeightSource file =
      location.folder ? read_weights(*location.folder, "") : open_weights_file(location.file);
  require_kind(file, FileKind::PreviewDecoder);
  WeightSource weights = decoder_weights(file);
  const LatentFormat format = model.latent_format;
  if (weights.size("layers.0.weight", 1) != format.channels || format.size_factor != 8)
    throw InputError("The preview decoder ", file.origin, " is for other latents than this ",
                     model.family, " model's.");
  const auto build = [format, width = weights.size("layers.0.weight", 0)](const GraphShape& shape) {
    return tiny_decoder_graph(format.shape(shape.size, 1), width);
  };
  const GraphShape small{{64, 64}};
  const Graph graph = build(small);
  Texts remarks = file.warnings;
  check_weights(weights, graph.weights(), remarks);
  for (const std::string& remark : remarks) observer.notice(remark);
  return {"preview_decoder",
          "preview decoder",
          NetworkRole::PreviewDecoder,
          std::move(weights),
          fingerprint(graph),
          small,
          build};
}

/// The files do not say which model they are for, so they go by their names.
std::optional<std::string> find_installed(const std::string& name, Observer& observer) {
  for (const std::string& file : {name + "_decoder", name}) {
    if (const auto path = find_in_library(file, FileKind::PreviewDecoder, 0, observer))
      return *path;
  }
  const std::string published = published_preview_decoder(name);
  return is_downloaded(published) ? std::optional(published) : std::nullopt;
}

}  // namespace

std::string published_preview_decoder(const std::string& name) {
  return str("madebyollin/", name, "/diffusion_pytorch_model.safetensors");
}

std::optional<Identity> identify_preview_decoder(const WeightSource& file) {
  // The encoder has a block where the decoder has its first activation.
  const bool is_decoder = file.has("decoder.layers.2.conv.4.weight") ||
                          file.has("taesd_decoder.3.conv.4.weight") ||
                          (file.has("1.weight") && file.has("3.conv.4.weight"));
  return is_decoder ? std::optional(Identity{FileKind::PreviewDecoder, "TAESD"}) : std::nullopt;
}

std::optional<NetworkSpec> open_preview_decoder(const std::optional<std::string>& choice,
                                                const Model& model, Observer& observer) {
  if (choice == "none") return std::nullopt;
  if (choice) return open_named(*choice, model, observer);
  if (model.capabilities.preview_decoder.empty()) return std::nullopt;
  try {
    const std::optional<std::string> installed =
        find_installed(model.capabilities.preview_decoder, observer);
    return installed ? std::optional(open_named(*installed, model, observer)) : std::nullopt;
  } catch (const InputError& error) {
    if (observer.wants_previews())
      observer.notice(str(error.what(), " So the previews are coarse."));
    return std::nullopt;
  }
}

}  // namespace overpaint
