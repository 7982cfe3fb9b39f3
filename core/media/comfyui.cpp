#include <map>
#include <set>

#include "base/config.h"
#include "base/strings.h"
#include "media/other_tools.h"
#include "media/parameters.h"

namespace overpaint {
namespace {

/// Returns "ink" for "styles\ink.safetensors".
std::string file_stem(const Config& file) {
  const std::string path = (file.is_object() ? file["content"] : file).spelling();
  return fs::path(path.substr(path.find_last_of("/\\") + 1)).stem();
}

/// Returns the id of the node that an input is linked to, or nullopt for a literal value.
std::optional<std::string> linked_node(const Config& input) {
  if (!input.is_list() || input.items().empty()) return std::nullopt;
  return input.items().front().spelling();
}

/// Walks the graph from its last sampler towards the models and the prompts.
class ComfyGraph {
 public:
  explicit ComfyGraph(Config nodes) : nodes_(std::move(nodes)) {}

  Provenance read() {
    if (const std::optional<std::string> sampler = last_sampler()) {
      pending_.emplace_back(*sampler, "prompt");
    } else {
      unknown_.insert("no sampler that is known");
    }
    // The search is breadth-first, so the value nearest to the sampler wins for each setting.
    for (size_t at = 0; at < pending_.size(); ++at) {
      const auto [id, role] = pending_[at];
      if (at > 0 && is_sampler(id)) {
        unknown_.insert("an earlier sampler");
      } else if (!take_node(id, role)) {
        unknown_.insert(kind_of(id));
      }
    }
    Request& settings = found_.settings;
    if (settings.strength == 1) settings.strength.reset();
    for (const std::string& tag : lora_tags_)
      found_.take("prompt", with_lora_tag(settings.prompt.value_or(""), tag), "prompt");
    for (const std::string& size : conditioning_sizes_) {
      if (!settings.size || size != settings.size->text())
        found_.pass_over("SDXL's size conditioning", size);
    }
    for (const std::string& kind : unknown_) found_.pass_over("Node", kind);
    return found_;
  }

 private:
  std::string kind_of(const std::string& id) const { return nodes_[id]["class_type"].spelling(); }

  /// Maps the name of each linked input of a node to the id of its source node.
  std::map<std::string, std::string> links_of(const std::string& id) const {
    std::map<std::string, std::string> links;
    const Config inputs = nodes_[id]["inputs"];
    for (const std::string& name : inputs.is_object() ? inputs.keys() : Texts()) {
      if (const auto source = linked_node(inputs[name])) links[name] = *source;
    }
    return links;
  }

  bool is_sampler(const std::string& id) const {
    const std::string kind = kind_of(id);
    return (contains(kind, "KSampler") && !contains(kind, "Select")) ||
           kind.starts_with("SamplerCustom");
  }

  /// Finds the sampler that feeds no other. Ids only break ties: they show the order of creation.
  std::optional<std::string> last_sampler() const {
    Texts samplers = nodes_.keys();
    std::erase_if(samplers, [&](const std::string& id) { return !is_sampler(id); });
    if (samplers.empty()) return std::nullopt;
    std::set<std::string> upstream;
    for (Texts open = samplers; !open.empty();) {
      const auto links = links_of(open.back());
      open.pop_back();
      for (const auto& [name, source] : links) {
        if (upstream.insert(source).second) open.push_back(source);
      }
    }
    return std::ranges::max(samplers, {}, [&](const std::string& id) {
      return std::pair(!upstream.contains(id), parse_number(id));
    });
  }

  /// Returns an input's value, following a link to a node with a single value, such as
  /// PrimitiveInt. The result is unset if the value is computed.
  Config value_of(const Config& input) const {
    const std::optional<std::string> source = linked_node(input);
    if (!source) return input;
    const Config inputs = nodes_[*source]["inputs"];
    const bool has_one = inputs.is_object() && inputs.keys().size() == 1;
    const Config value = inputs[has_one ? inputs.keys().front() : ""];
    return value.is_list() ? inputs[""] : value;
  }

  /// True the first time that it is called for a setting.
  bool is_first(const std::string& setting) { return taken_.insert(setting).second; }

  /// Reads a node's settings. Returns false if Overpaint has no equivalent of the node.
  bool take_node(const std::string& id, const std::string& role) {
    static const std::set<std::string> plain{
        "KSampler",       "KSamplerAdvanced",    "KSamplerSelect",     "SamplerCustom",
        "BasicScheduler", "CFGGuider",           "RandomNoise",        "SamplerCustomAdvanced",
        "VAEEncode",      "VAEEncodeForInpaint", "SetLatentNoiseMask", "LoadImage"};
    const std::string kind = kind_of(id);
    const Config inputs = nodes_[id]["inputs"];
    // Do not follow ConditioningZeroOut: its input is usually the prompt, which it then erases.
    if (!inputs.is_object() || kind == "ConditioningZeroOut") return false;
    follow_links(id, role);
    take_sampling(inputs);
    take_models(inputs, kind);
    if (kind.starts_with("CLIPTextEncode")) return take_text(inputs, kind, role);
    if (kind.starts_with("LoraLoader")) return take_lora(inputs, kind);
    if (kind == "EmptyLatentImage") {
      if (is_first("size")) found_.take("size", size_in(inputs, ""), "Size");
      return true;
    }
    return plain.contains(kind) || kind.starts_with("CheckpointLoader") || kind == "VAELoader" ||
           kind == "CLIPSetLastLayer" || kind.starts_with("Primitive");
  }

  void take_sampling(const Config& inputs) {
    static const std::map<std::string, const char*> settings{
        {"seed", "seed"},       {"noise_seed", "seed"},      {"steps", "steps"},
        {"cfg", "guidance"},    {"sampler_name", "sampler"}, {"scheduler", "schedule"},
        {"denoise", "strength"}};
    for (const auto& [key, setting] : settings) {
      const Config value = value_of(inputs[key]);
      if (value.is_set() && is_first(setting)) found_.take_foreign(setting, value.spelling(), key);
    }
    const auto number = [&](const char* key) {
      return parse_number(value_of(inputs[key]).spelling());
    };
    const auto pass_over = [&](const char* key) {
      found_.pass_over(key, value_of(inputs[key]).spelling());
    };
    if (number("start_at_step") > 0) pass_over("start_at_step");
    if (number("end_at_step") && number("end_at_step") < number("steps")) pass_over("end_at_step");
    const std::string adds_noise = inputs["add_noise"].spelling();
    if (adds_noise == "disable" || adds_noise == "false") pass_over("add_noise");
  }

  /// Custom nodes that load several things at once use the standard nodes' names for their inputs.
  void take_models(const Config& inputs, const std::string& kind) {
    for (const auto& [key, setting] :
         {std::pair("ckpt_name", "model"), {"unet_name", "model"}, {"vae_name", "vae"}}) {
      const Config file = value_of(inputs[key]);
      if (file.is_set() && is_first(setting)) found_.take_foreign(setting, file_stem(file), kind);
    }
    for (const char* key : {"stop_at_clip_layer", "clip_skip"}) {
      const Config layer = value_of(inputs[key]);
      if (layer.is_set() && is_first("clip-skip"))
        found_.take_foreign("clip-skip", layer.spelling(), key);
    }
    if (contains(inputs["config_name"].spelling(), "clip_skip_2") && is_first("clip-skip"))
      found_.settings.clip_skip = 2;
  }

  std::string size_in(const Config& inputs, const std::string& prefix) const {
    return str(value_of(inputs[prefix + "width"]).spelling(), "x",
               value_of(inputs[prefix + "height"]).spelling());
  }

  bool take_text(const Config& inputs, const std::string& kind, const std::string& role) {
    const bool has_two_texts = kind == "CLIPTextEncodeSDXL";
    const Config main_text = value_of(inputs[has_two_texts ? "text_g" : "text"]);
    if (!main_text.is_set()) return false;
    if (!is_first(role)) return true;
    std::string text(trimmed(main_text.spelling()));
    if (has_two_texts) {
      const std::string second(trimmed(value_of(inputs["text_l"]).spelling()));
      if (second != text) found_.pass_over(role + "'s own text_l", second);
      if (text.empty()) text = second;
      for (const char* prefix : {"", "target_"})
        conditioning_sizes_.insert(size_in(inputs, prefix));
      for (const char* key : {"crop_w", "crop_h"}) {
        if (parse_number(inputs[key].spelling()) > 0) found_.pass_over(key, inputs[key].spelling());
      }
    }
    found_.take(role, text, role);
    return has_two_texts || kind == "CLIPTextEncode";
  }

  /// Adds a LoRA. Different text encoder and UNet weights need a tag in the prompt.
  bool take_lora(const Config& inputs, const std::string& kind) {
    const Config file = value_of(inputs["lora_name"]);
    const std::string unet = value_of(inputs["strength_model"]).spelling();
    std::string text = kind == "LoraLoaderModelOnly" ? "0" : unet;
    if (inputs["strength_clip"].is_set()) text = value_of(inputs["strength_clip"]).spelling();
    if (!file.is_set() || !parse_number(unet) || !parse_number(text)) return false;
    if (parse_number(text) == parse_number(unet)) {
      found_.take("lora", str(file_stem(file), ":", unet), kind);
    } else {
      lora_tags_.push_back(str("<lora:", file_stem(file), ":", text, ":", unet, ">"));
    }
    return true;
  }

  void follow_links(const std::string& id, const std::string& role) {
    for (const auto& [name, source] : links_of(id)) {
      std::string source_role = role;
      if (name == "negative") source_role = "negative";
      if (name == "positive") source_role = "prompt";
      // One text node may serve as both prompts, but any other node, such as a LoRA, counts once.
      const bool is_text = kind_of(source).starts_with("CLIPTextEncode");
      if (seen_.insert(is_text ? source_role + source : source).second)
        pending_.emplace_back(source, source_role);
    }
  }

  Config nodes_;
  Provenance found_{"ComfyUI"};
  /// The queue of nodes to visit: each one's id, and its role, "prompt" or "negative".
  std::vector<std::pair<std::string, std::string>> pending_;
  std::set<std::string> seen_;
  /// The settings that a node nearer to the sampler has already set.
  std::set<std::string> taken_;
  std::set<std::string> unknown_;
  std::set<std::string> conditioning_sizes_;
  Texts lora_tags_;
};

}  // namespace

Provenance read_comfyui(const Config& nodes) { return ComfyGraph(nodes).read(); }

}  // namespace overpaint
