#include "models/folder_files.h"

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

}  // namespace overpaint
