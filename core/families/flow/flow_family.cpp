#include "families/flow/flow_family.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/strings.h"
#include "families/flow/file_parts.h"
#include "models/few_steps.h"
#include "models/folder_files.h"
#include "models/library/library.h"
#include "models/overlays.h"
#include "models/weight_checks.h"
#include "weights/dialects.h"
#include "weights/lora_file.h"

namespace overpaint::flow {
namespace {

Config transformer_config(ModelFiles& files) {
  return Config::read(files.require({"transformer/config.json"}));
}

void require_fit(const FlowModel& model) {
  const Transformer& transformer = *model.transformer;
  const LanguageEncoder& encoder = *model.language_encoder;
  const std::string& origin = model.weights.at("text_encoder").origin;
  if (encoder.states_width() != transformer.context_width) {
    throw InputError("The text encoder ", origin, " gives states of ", encoder.states_width(),
                     " channels, and the transformer takes ", transformer.context_width, ".");
  }
  if (encoder.tokenizer.largest_id() >= encoder.config.vocabulary)
    throw InputError("The text encoder ", origin, " knows only ", encoder.config.vocabulary,
                     " tokens, and its tokenizer has more.");
  if (model.latent_format.channels != transformer.latent_channels) {
    throw InputError("The VAE ", model.weights.at("vae").origin, " has latents of ",
                     model.latent_format.channels, " channels, and the transformer's have ",
                     transformer.latent_channels, ".");
  }
}

/// The layers after the last one that the family reads are in every file, and need no remark.
void drop_unread_layers(WeightSource& weights, const LanguageEncoder& encoder) {
  const int last = std::ranges::max(encoder.readout.layers);
  for (int layer = last; layer < encoder.config.layers; ++layer)
    weights.take(str("layers.", layer, "."));
  if (last < encoder.config.layers || !encoder.readout.final_norm) weights.take("norm.");
}

void check_networks(FlowModel& model) {
  WeightSource& text = model.weights.at("text_encoder");
  drop_unread_layers(text, *model.language_encoder);
  check_weights(text, model.language_encoder->weights(), model.remarks);
  if (model.vision) {
    std::vector<Weight> used = vision_encoder_graph(*model.vision, 4).weights();
    used.push_back(model.vision->position_table());
    check_weights(model.weights.at("vision_encoder"), used, model.remarks);
  }
  check_weights(model.weights.at("vae"), model.autoencoder->used_weights(), model.remarks);
  check_weights(model.weights.at("transformer"), model.transformer_weights(), model.remarks);
}

}  // namespace

bool FlowFamily::owns_folder(const Config& model_index) const {
  return model_index["_class_name"].text("").starts_with(traits_.pipeline_prefix);
}

Identity FlowFamily::identify_folder(ModelFiles& files) const {
  return {FileKind::Checkpoint, title(),
          read_transformer(transformer_config(files))->context_width};
}

std::unique_ptr<Model> FlowFamily::open_folder(ModelFiles& files, const Request& request,
                                               Observer& observer) const {
  const auto transformer = read_transformer(transformer_config(files));
  auto [release, basis] = release_of(Config::read(files.require({"model_index.json"})), request);
  release.scheduler =
      FlowMatching::read(Config::read(files.require({"scheduler/scheduler_config.json"})));
  Autoencoder vae = request.vae ? open_autoencoder(*request.vae, vae_companion(), title(), observer)
                                : Autoencoder::of_folder(files, "vae/");
  TextEncoder text = request.text_encoder
                         ? open_text_encoder(*request.text_encoder, text_companion(*transformer),
                                             title(), observer)
                         : TextEncoder::of_folder(files);
  FlowModel model = assemble(transformer, standardise(read_weights(files, "transformer/")),
                             std::move(text), std::move(vae), release);
  model.family_basis = "its configuration; " + basis;
  const Request usual = model.capabilities.defaults;
  read_model_card(files, model);
  fill_unset(model.capabilities.defaults, usual);
  return finish(std::move(model), request, observer);
}

std::optional<Identity> FlowFamily::identify_file(const WeightSource& file) const {
  for (const char* prefix : kTransformerPrefixes) {
    for (const std::string& marker : traits_.marker_tensors) {
      if (!file.has(prefix + marker)) continue;
      const auto transformer = transformer_of(standardise(FileParts::split(file).transformer));
      return Identity{FileKind::Checkpoint, title(), transformer->context_width};
    }
  }
  const std::string names = all_names(file);
  const bool names_own_layers =
      std::ranges::any_of(traits_.lora_fragments,
                          [&](const std::string& fragment) { return contains(names, fragment); });
  if (!names_own_layers || has_unet(names)) return std::nullopt;
  const LoraFile lora = LoraFile::sort(file);
  if (lora.layers.size() <= lora.strays.size() / 8) return std::nullopt;
  return Identity{.kind = FileKind::Lora, .family = title(), .alias = file.note("ss_output_name")};
}

std::unique_ptr<Model> FlowFamily::open_file(const WeightSource& file, const fs::path& path,
                                             const Request& request, Observer& observer) const {
  FileParts parts = FileParts::split(file);
  WeightSource weights = standardise(std::move(parts.transformer));
  const auto transformer = transformer_of(weights);
  const Companion text_wanted = text_companion(*transformer);
  const Companion vae_wanted = vae_companion();

  // A companion that the user names wins over the file's own, which wins over a search.
  std::vector<Companion> lacking;
  const bool lacks_text = !request.text_encoder && parts.text_encoder.tensors.empty();
  const bool lacks_vae = !request.vae && parts.vae.tensors.empty();
  if (lacks_text) lacking.push_back(text_wanted);
  if (lacks_vae) lacking.push_back(vae_wanted);
  const Texts found = find_companions(lacking, title(), path, observer);
  const auto text_name = lacks_text ? found.front() : request.text_encoder;
  const auto vae_name = lacks_vae ? found.back() : request.vae;
  if (!text_name) require_companion(parts.text_encoder, text_wanted, title());
  if (!vae_name) require_companion(parts.vae, vae_wanted, title());

  const auto [release, basis] = release_of(Config::parse("{}", file.origin), request);
  FlowModel model =
      assemble(transformer, std::move(weights),
               text_name ? open_text_encoder(*text_name, text_wanted, title(), observer)
                         : TextEncoder::of_file(std::move(parts.text_encoder)),
               vae_name ? open_autoencoder(*vae_name, vae_wanted, title(), observer)
                        : Autoencoder::of_file(std::move(parts.vae)),
               release);
  model.family_basis = "its tensors; " + basis;
  for (size_t index = 0; index < found.size(); ++index)
    model.remarks.push_back(
        str("Using ", fs::path(found[index]), " as ", lacking[index].phrase(), "."));
  return finish(std::move(model), request, observer);
}

FlowModel FlowFamily::assemble(std::shared_ptr<const Transformer> transformer, WeightSource weights,
                               TextEncoder text, Autoencoder vae, const Release& release) const {
  FlowModel model;
  model.family = title();
  model.prediction_basis = "its family";
  model.dialect = traits_.dialect;
  model.transformer = std::move(transformer);
  model.capabilities.features = {Feature::Guidance};
  model.capabilities.defaults.sampler = name_of(Sampler::Euler);
  model.capabilities.defaults.strength = 0.6;
  LanguageEncoder encoder{LanguageModelConfig::read(text.config), std::move(text.tokenizer)};
  configure(model, encoder, release);

  WeightSource vision = text.weights.take("visual.");
  // Only a model that takes references looks at pictures.
  const bool needs_vision = traits_.has_vision_language_model && model.fit_reference;
  if (needs_vision && vision.tensors.empty()) {
    model.fit_reference = nullptr;
    model.remarks.push_back(str("The text encoder ", vision.origin,
                                " has no vision tower, so references cannot be used: put its "
                                "mmproj file in the same folder."));
  } else if (needs_vision) {
    model.vision = VisionConfig::read(text.config["vision_config"]);
    encoder.readout.deepstack_layers = static_cast<int>(model.vision->deepstack_layers.size());
    model.weights["vision_encoder"] = std::move(vision);
  }
  model.weights["transformer"] = std::move(weights);
  model.weights["text_encoder"] = std::move(text.weights);
  model.weights["vae"] = std::exchange(vae.weights, {});
  model.autoencoder = std::make_shared<const Autoencoder>(std::move(vae));
  model.language_encoder = std::make_shared<const LanguageEncoder>(std::move(encoder));
  model.latent_format = model.autoencoder->format;
  require_fit(model);
  model.describe_architecture();
  return model;
}

std::shared_ptr<const Transformer> FlowFamily::transformer_of(const WeightSource& weights) const {
  return read_transformer(Config::parse(json_text(infer_config(weights)), weights.origin));
}

Companion FlowFamily::text_companion(const Transformer& transformer) const {
  return {FileKind::TextEncoder,
          text_encoder_label(transformer.context_width / transformer.context_layers,
                             traits_.has_vision_language_model)};
}

std::pair<Release, std::string> FlowFamily::release_of(const Config& index,
                                                       const Request& request) const {
  Release release{index,
                  {},
                  library_name((fs::path(request.model.value()) / "").parent_path()),
                  traits_.is_usually_distilled && !index["_class_name"].is_set()};
  const char* basis = "default";
  if (request.variant) {
    release.is_distilled = request.variant == "distilled";
    basis = "your choice";
  } else if (index["is_distilled"].is_set() || index["sample_sigmas"].is_set()) {
    release.is_distilled = index["is_distilled"].flag(true);
    basis = "its configuration";
  } else if (const auto named = is_named_distilled(release.name)) {
    release.is_distilled = *named;
    basis = "its name";
  }
  return {release, str(release.is_distilled ? "distilled" : "base", " by ", basis)};
}

std::unique_ptr<Model> FlowFamily::finish(FlowModel model, const Request& request,
                                          Observer& observer) const {
  const auto extract = [&](const std::string& network, const WeightSource& file) {
    FileParts parts = FileParts::split(file);
    // A fragment of a network has no tensor that shows which network it is.
    if (network == "transformer") return standardise(std::move(parts.transformer));
    if (network == "vae") return parts.vae.tensors.empty() ? standard_autoencoder(file) : parts.vae;
    WeightSource text =
        parts.text_encoder.tensors.empty() ? standard_language_model(file) : parts.text_encoder;
    const WeightSource vision = text.take("visual.");
    return network == "text_encoder" ? text : vision;
  };
  apply_overlays(model, request, extract, observer);
  check_networks(model);
  return std::make_unique<FlowModel>(std::move(model));
}

}  // namespace overpaint::flow
