#include "media/other_tools.h"

#include <QProcess>
#include <QRegularExpression>
#include <map>
#include <set>

#include "base/strings.h"

namespace overpaint {
namespace {

/// Maps another tool's keys to the names of our settings.
using Translation = std::map<std::string, const char*>;

void translate(Provenance& found, const Config& values, const Translation& keys) {
  for (const auto& [key, setting] : keys) {
    const Config value = values[key];
    if (value.is_set() && !value.is_list() && !value.is_object())
      found.take_foreign(setting, value.spelling(), key);
  }
}

/// Reads the size and the keys that we have settings for. Every other key that is switched on is
/// listed as not honoured, unless it is in `harmless`.
void take_all(Provenance& found, const Config& values, const Translation& keys,
              const std::set<std::string>& harmless) {
  static const std::set<std::string> off{"", "0", "0.0", "false", "null", "None", "[]", "{}"};
  if (!values.is_object()) return;
  translate(found, values, keys);
  if (values["width"].is_set())
    found.take("size", values["width"].spelling() + "x" + values["height"].spelling(), "Size");
  for (const std::string& key : values.keys()) {
    const std::string value = values[key].spelling();
    if (!keys.contains(key) && !harmless.contains(key) && !off.contains(value) && key != "width" &&
        key != "height" && !key.ends_with("hash") && !key.ends_with("version")) {
      found.pass_over(key, value);
    }
  }
}

std::vector<Config> items_if_list(const Config& value) {
  return value.is_list() ? value.items() : std::vector<Config>();
}

Provenance read_fooocus(const Config& values) {
  Provenance found{"Fooocus"};
  take_all(found, values,
           {{"prompt", "prompt"},
            {"negative_prompt", "negative"},
            {"steps", "steps"},
            {"guidance_scale", "guidance"},
            {"seed", "seed"},
            {"sampler", "sampler"},
            {"scheduler", "schedule"},
            {"base_model", "model"},
            {"vae", "vae"},
            {"refiner_model", "refiner"},
            {"clip_skip", "clip-skip"}},
           {"resolution", "loras", "refiner_switch", "full_prompt", "full_negative_prompt",
            "performance", "metadata_scheme", "created_by"});
  if (found.settings.refiner) translate(found, values, {{"refiner_switch", "refiner-start"}});
  if (values["resolution"].is_set()) {
    // The resolution is a Python tuple: "(768, 1280)".
    QString size = QString::fromStdString(values["resolution"].spelling());
    size.remove(QRegularExpression("[() ]")).replace(',', 'x');
    found.take("size", size.toStdString(), "resolution");
  }
  for (const Config& lora : items_if_list(values["loras"])) {
    const std::vector<Config> parts = items_if_list(lora);
    if (parts.size() >= 2)
      found.take("lora", parts[0].spelling() + ":" + parts[1].spelling(), "loras");
  }
  return found;
}

Provenance read_invokeai(const Config& values) {
  Provenance found{"InvokeAI"};
  take_all(found, values,
           {{"positive_prompt", "prompt"},
            {"negative_prompt", "negative"},
            {"steps", "steps"},
            {"cfg_scale", "guidance"},
            {"seed", "seed"},
            {"cfg_rescale_multiplier", "guidance-rescale"},
            {"strength", "strength"},
            {"scheduler", "sampler"}},
           {"model", "vae", "clip_skip", "generation_mode", "rand_device", "init_image"});
  for (const char* part : {"model", "vae"})
    translate(found, values[part], {{"model_name", part}, {"name", part}});
  // InvokeAI counts the skipped layers, so its clip skip is one less than ours.
  if (const double skipped = parse_number(values["clip_skip"].spelling()).value_or(0); skipped > 0)
    found.take("clip-skip", exact_text(skipped + 1), "clip_skip");
  return found;
}

Provenance read_invokeai_2(const Config& values) {
  const Config image = values["image"];
  Provenance found{"InvokeAI"};
  translate(found, values, {{"model_weights", "model"}});
  if (const std::vector<Config> prompts = items_if_list(image["prompt"]); !prompts.empty())
    translate(found, prompts.front(), {{"prompt", "prompt"}});
  take_all(found, image,
           {{"prompt", "prompt"},
            {"steps", "steps"},
            {"cfg_scale", "guidance"},
            {"seed", "seed"},
            {"strength", "strength"},
            {"sampler", "sampler"}},
           {"type"});
  return found;
}

Provenance read_novelai(const Config& values, const std::string& description) {
  Provenance found{"NovelAI"};
  found.take_foreign("prompt", description, "Description");
  take_all(found, values,
           {{"prompt", "prompt"},
            {"uc", "negative"},
            {"steps", "steps"},
            {"scale", "guidance"},
            {"cfg_rescale", "guidance-rescale"},
            {"seed", "seed"},
            {"strength", "strength"},
            {"sampler", "sampler"},
            {"noise_schedule", "schedule"}},
           {"n_samples", "request_type"});
  return found;
}

Provenance read_swarmui(const Config& values) {
  Provenance found{"SwarmUI"};
  take_all(found, values,
           {{"prompt", "prompt"},
            {"negativeprompt", "negative"},
            {"model", "model"},
            {"vae", "vae"},
            {"steps", "steps"},
            {"cfgscale", "guidance"},
            {"seed", "seed"},
            {"initimagecreativity", "strength"},
            {"sampler", "sampler"},
            {"comfyuisampler", "sampler"},
            {"scheduler", "schedule"}},
           {"loras", "loraweights", "aspectratio", "automaticvae", "images"});
  const std::vector<Config> weights = items_if_list(values["loraweights"]);
  for (size_t at = 0; const Config& lora : items_if_list(values["loras"])) {
    const std::string weight = at < weights.size() ? ":" + weights[at++].spelling() : "";
    found.take("lora", lora.spelling() + weight, "loras");
  }
  return found;
}

}  // namespace

Provenance read_json_settings(const std::string& json, const std::string& description) {
  const Config values = Config::parse(json, "the picture's metadata");
  const auto is_node = [&](const std::string& id) { return values[id]["class_type"].is_set(); };
  if (std::ranges::any_of(values.keys(), is_node)) return read_comfyui(values);
  if (values["sui_image_params"].is_set()) return read_swarmui(values["sui_image_params"]);
  if (values["base_model"].is_set()) return read_fooocus(values);
  if (values["uc"].is_set()) return read_novelai(values, description);
  if (values["image"].is_object()) return read_invokeai_2(values);
  if (values["generation_mode"].is_set() || values["positive_prompt"].is_set())
    return read_invokeai(values);
  return {};
}

Provenance read_dream(const std::string& command) {
  const Translation flags{
      {"-s", "steps"}, {"-S", "seed"}, {"-C", "guidance"}, {"-A", "sampler"}, {"-f", "strength"}};
  const QStringList words = QProcess::splitCommand(QString::fromStdString(command));
  const auto after = [&](const QString& flag) {
    return words.value(words.indexOf(flag) + 1).toStdString();
  };
  Provenance found{"InvokeAI"};
  found.take("prompt", words.value(0).toStdString(), "Prompt");
  found.take("size", after("-W") + "x" + after("-H"), "Size");
  for (qsizetype at = 1; at + 1 < words.size(); ++at) {
    const std::string flag = words[at].toStdString();
    if (flags.contains(flag)) {
      found.take_foreign(flags.at(flag), words[at + 1].toStdString(), flag);
    } else if (flag.starts_with('-') && flag != "-W" && flag != "-H") {
      found.pass_over(flag, words[at + 1].toStdString());
    }
  }
  return found;
}

}  // namespace overpaint
