#include "models/folder_files.h"

#include "base/strings.h"
#include "models/locate.h"
#include "settings/settings.h"
#include "weights/weight_scales.h"
#include "weights/weights_file.h"

namespace overpaint {

WeightSource read_weights(ModelFiles& files, const std::string& folder, bool is_text_encoder) {
  const std::string base = folder + (is_text_encoder ? "model" : "diffusion_pytorch_model");
  const std::string pickled = is_text_encoder ? folder + "pytorch_model" : base;
  std::vector<std::string> names{base + ".safetensors", base + ".safetensors.index.json"};
  names.insert(files.is_remote() ? names.begin() : names.end(),
               {base + ".fp16.safetensors", base + ".safetensors.index.fp16.json",
                base + ".safetensors.fp16.index.json"});
  names.insert(names.end(), {pickled + ".bin", pickled + ".fp16.bin", pickled + ".bin.index.json",
                             pickled + ".bin.index.fp16.json", base + ".bf16.safetensors",
                             base + ".safetensors.index.bf16.json"});
  const fs::path path = files.require(names);
  if (path.extension() != ".json") return open_weights_file(path);

  const Config shard_of = Config::read(path)["weight_map"];
  std::set<std::string> shards;
  for (const std::string& tensor : shard_of.keys()) shards.insert(shard_of[tensor].text());
  WeightSource source = WeightSource::of_file(path);
  for (const std::string& shard : shards) {
    source.absorb(open_weights_file(files.require({folder + shard})));
  }
  // A weight's scale may be in another shard.
  apply_weight_scales(source);
  return source;
}

void read_model_card(ModelFiles& files, Model& model) {
  const auto path = files.find({"overpaint.json"});
  if (!path) return;
  const Config card = Config::read(*path);
  card.require_version(kModelCardVersion);
  model.description = card["description"].text("");
  if (!card["defaults"].is_set()) return;
  model.capabilities.defaults = settings_of(Scope::Picture, settings_from_config(card["defaults"]));
}

std::optional<Config> read_if_present(ModelFiles& files, const std::string& name) {
  const auto path = files.find({name});
  if (!path) return std::nullopt;
  return Config::read(*path);
}

Vocabulary read_vocabulary(ModelFiles& files, const std::string& folder, const fs::path& path) {
  if (path.filename() == "vocab.json")
    return Vocabulary::read(path, files.require({folder + "merges.txt"}));
  return Vocabulary::read(Config::read(path));
}

std::map<std::string, int> read_added_tokens(ModelFiles& files, const std::string& folder,
                                             const fs::path& vocabulary) {
  std::map<std::string, int> ids;
  if (const auto added = read_if_present(files, folder + "added_tokens.json")) {
    for (const std::string& token : added->keys()) ids[token] = (*added)[token].integer({}, 0);
  }
  const auto settings = read_if_present(files, folder + "tokenizer_config.json");
  if (settings && (*settings)["added_tokens_decoder"].is_object()) {
    const Config tokens = (*settings)["added_tokens_decoder"];
    for (const std::string& key : tokens.keys()) {
      const double id = parse_number(key).value_or(-1);
      if (id < 0 || id > 1 << 20) tokens[key].reject("its key must be a token's id");
      ids[tokens[key]["content"].text()] = static_cast<int>(id);
    }
  }
  if (vocabulary.filename() != "tokenizer.json") return ids;
  if (const Config tokens = Config::read(vocabulary)["added_tokens"]; tokens.is_list()) {
    for (const Config& token : tokens.items())
      ids[token["content"].text()] = token["id"].integer({}, 0);
  }
  return ids;
}

std::pair<WeightSource, Config> open_transformers_model(const std::string& name, FileKind kind,
                                                        Observer& observer) {
  const Location location = locate(name, kind, observer);
  WeightSource weights =
      location.folder ? read_weights(*location.folder, "", true) : open_weights_file(location.file);
  require_kind(weights, kind);
  return {std::move(weights), config_beside(location)};
}

Config config_beside(const Location& location) {
  const std::string name = location.file.stem();
  FolderFiles beside(location.file.parent_path());
  const bool is_in_folder = location.folder || name == "model" || name == "pytorch_model" ||
                            name.starts_with("diffusion_pytorch_model");
  const auto config =
      is_in_folder ? read_if_present(location.folder ? *location.folder : beside, "config.json")
                   : std::nullopt;
  return config.value_or(Config::parse("{}", location.file.string()));
}

}  // namespace overpaint
