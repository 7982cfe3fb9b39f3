// Opens IP-Adapters, base and Plus.
#include "nets/ip_adapter.h"

#include "base/errors.h"
#include "families/stable_diffusion/controls/files.h"
#include "families/stable_diffusion/model.h"
#include "graph/graph_json.h"
#include "models/controls.h"
#include "models/weight_checks.h"

namespace overpaint::stable_diffusion {

IpAdapter StableDiffusion::open_ip_adapter(const WeightSource& file) const {
  require_kind(file, FileKind::IpAdapter);
  require_fit(identify_control(file).value(), file.origin, *this);

  IpAdapterConfig config{.context_width = architecture.unet.context_width,
                         .layers = cross_attention_layers(architecture.unet)};
  const bool is_plus = file.has("image_proj.latents");
  if (is_plus) {
    config.input_width = file.size("image_proj.proj_in.weight", 1);
    config.tokens = file.size("image_proj.latents", 1);
    config.resampler_layers = file.count_blocks("image_proj.layers.", kMaxLayers);
    config.resampler_width = file.size("image_proj.latents", 2);
    config.attention_width = file.size("image_proj.layers.0.0.to_q.weight", 0);
    config.hidden_width = file.size("image_proj.layers.0.1.1.weight", 0);
  } else {
    config.input_width = file.size("image_proj.proj.weight", 1);
    config.tokens = std::max(1, file.size("image_proj.proj.weight", 0) / config.context_width);
  }
  const auto layers = std::ranges::count_if(
      file.tensors, [](const auto& entry) { return entry.first.ends_with(".to_k_ip.weight"); });
  if (layers != std::ssize(config.layers))
    throw InputError("The IP-Adapter ", file.origin, " is for a UNet with ", layers,
                     " cross-attentions, and this ", family, " model's has ", config.layers.size(),
                     ".");

  const auto build = [config](const GraphShape& shape) {
    return ip_adapter_graph(config, shape.tokens);
  };
  const Graph graph = build({.tokens = 1});
  IpAdapter adapter{{"ip_adapter",
                     "IP-Adapter",
                     NetworkRole::Control,
                     file,
                     fingerprint(graph),
                     {.tokens = 1},
                     build},
                    config.tokens,
                    is_plus,
                    config.input_width};
  check_weights(file, graph.weights(), adapter.remarks);
  // Wang et al., "InstantStyle", found the layers that carry each.
  adapter.layers_of_mode["style"] = {architecture.is_xl() ? "up_blocks.0.attentions.1."
                                                          : "up_blocks.1."};
  adapter.layers_of_mode["composition"] = architecture.is_xl()
                                              ? Texts{"down_blocks.2.attentions.1."}
                                              : Texts{"down_blocks.2.", "mid_block."};
  return adapter;
}

}  // namespace overpaint::stable_diffusion
