#include "families/stable_diffusion/folder_tokenizer.h"

#include "base/errors.h"
#include "models/folder_files.h"

namespace overpaint::stable_diffusion {
namespace {

std::string read_pad_token(ModelFiles& files, const std::string& folder) {
  // Where the two files disagree, as SD2's do, the first wins.
  for (const char* name : {"/special_tokens_map.json", "/tokenizer_config.json"}) {
    const auto config = read_if_present(files, folder + name);
    if (!config) continue;
    const Config token = (*config)["pad_token"];
    if (token.is_set()) return (token.is_object() ? token["content"] : token).text();
  }
  return "";
}

/// As in diffusers, TOKEN expands to TOKEN, TOKEN_1, TOKEN_2 and so on.
std::vector<Trigger> triggers_of_added(const std::map<std::string, int>& ids) {
  std::vector<Trigger> triggers;
  for (const auto& [token, id] : ids) {
    std::vector<int> series{id};
    while (ids.contains(str(token, "_", series.size()))) {
      series.push_back(ids.at(str(token, "_", series.size())));
    }
    triggers.push_back({token, series});
  }
  return triggers;
}

/// diffusers follows these two options, and no published model sets them.
void remark_on_text_options(StableDiffusion& model, ModelFiles& files, const std::string& suffix,
                            const ClipConfig& encoder) {
  const auto settings = read_if_present(files, "tokenizer" + suffix + "/tokenizer_config.json");
  const double length =
      settings ? (*settings)["model_max_length"].number(encoder.positions) : encoder.positions;
  if (length < encoder.positions) {
    model.remarks.push_back(str("Ignored the model_max_length of ", length, " in tokenizer", suffix,
                                ": its text encoder reads ", encoder.positions, " tokens."));
  }
  const Config config = Config::read(files.require({"text_encoder" + suffix + "/config.json"}));
  if (config["use_attention_mask"].flag(false)) {
    model.remarks.push_back(str("Ignored use_attention_mask in text_encoder", suffix, "."));
  }
}

}  // namespace

std::pair<Tokenizer, std::vector<Trigger>> read_tokenizer(StableDiffusion& model, ModelFiles& files,
                                                          const std::string& suffix) {
  const ClipConfig& encoder = model.architecture.text_encoders[model.clip_encoders.size()];
  const std::string folder = "tokenizer" + suffix;
  const fs::path path = files.require({folder + "/vocab.json", folder + "/tokenizer.json"});
  const Tokenizer tokenizer(read_vocabulary(files, folder + "/", path),
                            read_pad_token(files, folder));
  if (tokenizer.largest_id() >= encoder.vocabulary) {
    throw InputError("The vocabulary in ", path, " is larger than its text encoder's ",
                     encoder.vocabulary, " tokens.");
  }
  remark_on_text_options(model, files, suffix, encoder);

  // The start, end and pad tokens are listed as added too.
  const int last_id = tokenizer.largest_id();
  std::map<std::string, int> added;
  for (const auto& [token, id] : read_added_tokens(files, folder + "/", path)) {
    if (id > last_id && id < encoder.vocabulary) added[token] = id;
    if (id < encoder.vocabulary) continue;
    model.remarks.push_back(str("The token ", token, " of ", folder,
                                " has no vector in its text encoder, so it is read as words."));
  }
  return {tokenizer, triggers_of_added(added)};
}

}  // namespace overpaint::stable_diffusion
