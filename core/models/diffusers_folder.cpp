#include "models/diffusers_folder.h"

#include <set>

#include "base/errors.h"
#include "settings/settings.h"
#include "weights/dialects.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// The endings of the text_encoder and tokenizer folders that the model has.
std::vector<std::string> text_suffixes(const Config& index) {
  std::vector<std::string> suffixes;
  for (const std::string suffix : {"", "_2"}) {
    if (index["text_encoder" + suffix].spread(2).front().is_set()) suffixes.push_back(suffix);
  }
  if (suffixes.empty()) index["text_encoder"].reject("a Stable Diffusion model has one");
  return suffixes;
}

Config read_index(ModelFiles& files) {
  Config index = Config::read(files.require({"model_index.json"}));
  if (!index["unet"].is_set()) {
    index["_class_name"].reject("Overpaint runs only SD 1.x, SD 2.x and SDXL");
  }
  return index;
}

std::string read_pad_token(ModelFiles& files, const std::string& folder) {
  // Where the two disagree, as SD2's do, the first wins.
  for (const char* name : {"/special_tokens_map.json", "/tokenizer_config.json"}) {
    const auto path = files.find({folder + name});
    if (!path) continue;
    const Config token = Config::read(*path)["pad_token"];
    if (token.is_set()) return (token.is_object() ? token["content"] : token).text();
  }
  return "";
}

Tokenizer read_tokenizer(ModelFiles& files, const std::string& folder, const ClipConfig& encoder) {
  const fs::path path = files.require({folder + "/vocab.json", folder + "/tokenizer.json"});
  Tokenizer tokenizer(path.filename() == "vocab.json"
                          ? Vocabulary::read(path, files.require({folder + "/merges.txt"}))
                          : Vocabulary::read(path),
                      read_pad_token(files, folder));
  if (tokenizer.largest_id() >= encoder.vocabulary) {
    throw InputError("The vocabulary in ", path, " is larger than its text encoder's ",
                     encoder.vocabulary, " tokens.");
  }
  return tokenizer;
}

/// overpaint.json lets a model describe itself and recommend settings.
void read_card(ModelFiles& files, Model& model) {
  const auto path = files.find({"overpaint.json"});
  if (!path) return;
  const Config card = Config::read(*path);
  card.require_version(kModelCardVersion);
  model.description = card["description"].text("");
  if (!card["defaults"].is_set()) return;
  model.defaults = settings_of(Scope::Picture, settings_from_config(card["defaults"]));
}

}  // namespace

WeightSource read_weights(ModelFiles& files, const std::string& folder, bool is_text_encoder) {
  const std::string base = folder + (is_text_encoder ? "model" : "diffusion_pytorch_model");
  const std::string pickled = is_text_encoder ? folder + "pytorch_model" : base;
  std::vector<std::string> names{base + ".safetensors", base + ".safetensors.index.json"};
  names.insert(files.is_remote() ? names.begin() : names.end(),
               {base + ".fp16.safetensors", base + ".safetensors.index.fp16.json",
                base + ".safetensors.fp16.index.json"});
  names.insert(names.end(), {pickled + ".bin", pickled + ".fp16.bin", pickled + ".bin.index.json"});
  const fs::path path = files.require(names);
  if (path.extension() != ".json") return open_weights_file(path);

  const Config shard_of = Config::read(path)["weight_map"];
  std::set<std::string> shards;
  for (const std::string& tensor : shard_of.keys()) shards.insert(shard_of[tensor].text());
  WeightSource source = WeightSource::of_file(path);
  for (const std::string& shard : shards) {
    source.absorb(open_weights_file(files.require({folder + shard})));
  }
  return source;
}

Architecture read_architecture(ModelFiles& files) {
  const Config index = read_index(files);
  Architecture architecture;
  architecture.unet = UNetConfig::read(Config::read(files.require({"unet/config.json"})));
  architecture.vae = VaeConfig::read(Config::read(files.require({"vae/config.json"})));
  for (const std::string& suffix : text_suffixes(index)) {
    architecture.text_encoders.push_back(
        ClipConfig::read(Config::read(files.require({"text_encoder" + suffix + "/config.json"}))));
  }
  if (architecture.unet.size_width > 0) {
    architecture.family =
        index["requires_aesthetics_score"].flag(false) ? Family::SdxlRefiner : Family::Sdxl;
  } else if (architecture.unet.noise_levels > 0 && index["low_res_scheduler"].is_set()) {
    architecture.family = Family::Upscaler;
  } else if (architecture.text_encoders.front().activation == Activation::Gelu) {
    architecture.family = Family::Sd2;
  }
  return architecture;
}

Model read_diffusers_folder(ModelFiles& files) {
  Model model;
  model.architecture = read_architecture(files);
  const Architecture& architecture = model.architecture;
  architecture.validate();

  const Config index = read_index(files);
  model.zero_missing_negative =
      architecture.is_xl() && index["force_zeros_for_empty_prompt"].flag(true);
  model.diffusion =
      Diffusion::read(Config::read(files.require({"scheduler/scheduler_config.json"})));
  // diffusers' SD1 and SD2 pipelines overrule old configs in this.
  if (!architecture.is_xl() && !architecture.upscales()) model.diffusion.steps_offset = 1;
  if (architecture.upscales()) {
    const Config config = Config::read(files.require({"low_res_scheduler/scheduler_config.json"}));
    model.picture_diffusion = Diffusion::read(config);
    if (model.picture_diffusion.timesteps < architecture.unet.noise_levels)
      config["num_train_timesteps"].reject("must cover the UNet's noise levels");
  }
  read_card(files, model);

  for (size_t encoder = 0; const std::string& suffix : text_suffixes(index)) {
    model.tokenizers.push_back(
        read_tokenizer(files, "tokenizer" + suffix, architecture.text_encoders[encoder]));
    model.text_weights.push_back(
        standard_clip(read_weights(files, "text_encoder" + suffix + "/", true)));
    ++encoder;
  }
  model.vae_weights = standard_vae(read_weights(files, "vae/"));
  model.unet_weights = read_weights(files, "unet/");
  model.family_basis = "its configuration";
  model.prediction_basis = "its scheduler's configuration";
  return model;
}

}  // namespace overpaint
