#include "media/other_tools.h"

#include <QProcess>
#include <map>
#include <set>

#include "base/config.h"
#include "base/strings.h"

namespace overpaint {
namespace {

/// Another tool's keys, each with our setting.
using Translation = std::map<std::string, const char*>;

void take_value(Provenance& found, std::string_view setting, const std::string& text,
                const std::string& key) {
  if (setting == "sampler") return found.take_sampler(text);
  if (setting == "schedule") return found.take_schedule(text);
  if (!text.empty()) found.take(setting, text, key);
}

void translate(Provenance& found, const Config& values, const Translation& keys) {
  for (const auto& [key, setting] : keys) {
    const Config value = values[key];
    if (value.is_set() && !value.is_list() && !value.is_object())
      take_value(found, setting, value.spelling(), key);
  }
}

void take_size(Provenance& found, const Config& values) {
  if (!values["width"].is_set() || values["width"].is_list()) return;
  found.take("size", values["width"].spelling() + "x" + values["height"].spelling(), "Size");
}

/// "ink" for "styles\ink.safetensors".
std::string bare_name(const Config& file) {
  const std::string path = file.spelling();
  return fs::path(path.substr(path.find_last_of("/\\") + 1)).stem();
}

class ComfyGraph {
 public:
  explicit ComfyGraph(const std::string& json)
      : nodes_(Config::parse(json, "ComfyUI's metadata")) {}

  Provenance read() {
    std::string last;
    for (const std::string& id : nodes_.keys()) {
      if (is_sampler(id) && (last.empty() || parse_number(id) > parse_number(last))) last = id;
    }
    if (!last.empty()) pending_.emplace_back(last, "prompt");
    std::set<std::string> unknown;
    // Nearest first, so that of several prompts the one next to the sampler is taken.
    for (size_t at = 0; at < pending_.size(); ++at) {
      const auto [id, role] = pending_[at];
      if (at > 0 && is_sampler(id)) {
        unknown.insert("an earlier sampler");
      } else if (!take_node(nodes_[id], role)) {
        unknown.insert(nodes_[id]["class_type"].spelling());
      }
    }
    if (found_.settings.strength == 1) found_.settings.strength.reset();
    for (const std::string& kind : unknown) found_.pass_over("Node", kind);
    return found_;
  }

 private:
  bool is_sampler(const std::string& id) const {
    const std::string kind = nodes_[id]["class_type"].spelling();
    return (kind.starts_with("KSampler") && kind != "KSamplerSelect") ||
           kind.starts_with("SamplerCustom");
  }

  /// Says whether we have the like of it.
  bool take_node(const Config& node, const std::string& role) {
    static const std::set<std::string> plain{"KSampler",
                                             "KSamplerAdvanced",
                                             "KSamplerSelect",
                                             "SamplerCustom",
                                             "SamplerCustomAdvanced",
                                             "BasicScheduler",
                                             "CFGGuider",
                                             "RandomNoise",
                                             "VAEEncode",
                                             "VAEEncodeForInpaint",
                                             "SetLatentNoiseMask",
                                             "LoadImage"};
    const std::string kind = node["class_type"].spelling();
    const Config inputs = node["inputs"];
    if (!inputs.is_object()) return false;
    follow_links(inputs, role);
    translate(found_, inputs,
              {{"seed", "seed"},
               {"noise_seed", "seed"},
               {"steps", "steps"},
               {"cfg", "guidance"},
               {"denoise", "strength"},
               {"sampler_name", "sampler"},
               {"scheduler", "schedule"}});
    if (kind == "CLIPTextEncode" && !inputs["text"].is_list()) {
      if (role == "negative" ? found_.settings.negative : found_.settings.prompt) return true;
      found_.take(role, QString::fromStdString(inputs["text"].spelling()).trimmed().toStdString(),
                  role);
    } else if (kind.starts_with("CheckpointLoader")) {
      found_.take("model", bare_name(inputs["ckpt_name"]), kind);
    } else if (kind == "VAELoader") {
      found_.take("vae", bare_name(inputs["vae_name"]), kind);
    } else if (kind.starts_with("LoraLoader")) {
      found_.take("lora",
                  bare_name(inputs["lora_name"]) + ":" + inputs["strength_model"].spelling(), kind);
    } else if (kind == "CLIPSetLastLayer") {
      found_.take("clip-skip", inputs["stop_at_clip_layer"].spelling().erase(0, 1), kind);
    } else if (kind == "EmptyLatentImage") {
      take_size(found_, inputs);
    } else {
      return plain.contains(kind);
    }
    return true;
  }

  void follow_links(const Config& inputs, const std::string& role) {
    for (const std::string& name : inputs.keys()) {
      if (!inputs[name].is_list() || inputs[name].items().empty()) continue;
      const std::string source = inputs[name].items().front().spelling();
      const std::string its_role = name == "negative" ? name : name == "positive" ? "prompt" : role;
      // One text may be both prompts, but a LoRA that both pass through counts once.
      const bool is_text = nodes_[source]["class_type"].spelling() == "CLIPTextEncode";
      if (seen_.insert(is_text ? its_role + source : source).second)
        pending_.emplace_back(source, its_role);
    }
  }

  Config nodes_;
  Provenance found_{"ComfyUI"};
  /// Each node's id, and which prompt it leads to.
  std::vector<std::pair<std::string, std::string>> pending_;
  std::set<std::string> seen_;
};

void pass_over_lists(Provenance& found, const Config& values) {
  for (const std::string& key : values.keys()) {
    const Config value = values[key];
    if (key != "prompt" && !key.starts_with("full_") && value.is_list() && !value.items().empty()) {
      found.pass_over(key, value.spelling());
    }
  }
}

}  // namespace

Provenance read_comfyui(const std::string& json) { return ComfyGraph(json).read(); }

Provenance read_fooocus(const std::string& json) {
  const Config values = Config::parse(json, "the picture's parameters");
  if (!values["base_model"].is_set()) return {};
  Provenance found{"Fooocus"};
  translate(found, values,
            {{"prompt", "prompt"},
             {"negative_prompt", "negative"},
             {"steps", "steps"},
             {"guidance_scale", "guidance"},
             {"seed", "seed"},
             {"sampler", "sampler"},
             {"scheduler", "schedule"},
             {"base_model", "model"},
             {"clip_skip", "clip-skip"}});
  pass_over_lists(found, values);
  if (values["styles"].is_set()) found.pass_over("styles", values["styles"].spelling());
  return found;
}

Provenance read_invokeai(const std::string& json) {
  const Config values = Config::parse(json, "InvokeAI's metadata");
  Provenance found{"InvokeAI"};
  translate(found, values,
            {{"positive_prompt", "prompt"},
             {"negative_prompt", "negative"},
             {"steps", "steps"},
             {"cfg_scale", "guidance"},
             {"seed", "seed"},
             {"cfg_rescale_multiplier", "guidance-rescale"},
             {"strength", "strength"},
             {"scheduler", "sampler"}});
  for (const char* part : {"model", "vae"})
    translate(found, values[part], {{"model_name", part}, {"name", part}});
  take_size(found, values);
  pass_over_lists(found, values);
  return found;
}

Provenance read_invokeai_2(const std::string& json) {
  const Config values = Config::parse(json, "InvokeAI's metadata");
  const Config image = values["image"];
  const Config prompt = image["prompt"];
  Provenance found{"InvokeAI"};
  translate(found, values, {{"model_weights", "model"}});
  translate(found, prompt.is_list() && !prompt.items().empty() ? prompt.items().front() : image,
            {{"prompt", "prompt"}});
  translate(found, image,
            {{"steps", "steps"},
             {"cfg_scale", "guidance"},
             {"seed", "seed"},
             {"strength", "strength"},
             {"sampler", "sampler"}});
  take_size(found, image);
  pass_over_lists(found, image);
  return found;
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
      take_value(found, flags.at(flag), words[at + 1].toStdString(), flag);
    } else if (flag.starts_with('-') && flag != "-W" && flag != "-H") {
      found.pass_over(flag, words[at + 1].toStdString());
    }
  }
  return found;
}

}  // namespace overpaint
