// Opens ControlNets: diffusers' and the original files, Union, Control-LoRA and differences.
#include <ATen/core/Tensor.h>
#include <ATen/ops/layer_norm.h>

#include "base/errors.h"
#include "families/stable_diffusion/checkpoint/inference.h"
#include "families/stable_diffusion/controls/files.h"
#include "families/stable_diffusion/model.h"
#include "graph/graph_json.h"
#include "models/controls.h"
#include "models/folder_files.h"
#include "models/locate.h"
#include "models/weight_checks.h"
#include "nets/controlnet.h"
#include "settings/controls.h"
#include "weights/dialects.h"
#include "weights/lora_delta.h"
#include "weights/renaming.h"
#include "weights/weights_file.h"

namespace overpaint::stable_diffusion {
namespace {

/// Renames a ControlNet's tensors from the original names, if it has those, to diffusers'.
WeightSource standard_control_net(WeightSource source) {
  if (source.has_prefix("control_model.")) source = source.take("control_model.");
  NamePairs prefixes{{"middle_block_out.0.", "controlnet_mid_block."},
                     {"input_hint_block.0.", "controlnet_cond_embedding.conv_in."}};
  for (int index = 0; index < source.count_numbered("zero_convs."); ++index)
    prefixes.emplace_back(str("zero_convs.", index, ".0."),
                          str("controlnet_down_blocks.", index, "."));
  // Every other layer of the hint's block is an activation.
  for (int number = 2; source.has_prefix(str("input_hint_block.", number, ".")); number += 2) {
    const bool is_last = !source.has_prefix(str("input_hint_block.", number + 2, "."));
    prefixes.emplace_back(str("input_hint_block.", number, "."),
                          str("controlnet_cond_embedding.",
                              is_last ? "conv_out" : str("blocks.", number / 2 - 1), "."));
  }
  return Dialect{prefixes}.standardise(standard_unet(std::move(source)));
}

/// A Control-LoRA holds low-rank changes to the UNet's own encoder, and a "difference" file whole
/// ones.
void add_unet_weights(WeightSource& control, const WeightSource& unet, bool is_lora) {
  control.files.insert(unet.files.begin(), unet.files.end());
  for (const auto& [name, base] : unet.tensors) {
    std::string layer = name;
    LoraLayer change;
    if (is_lora && remove_suffix(layer, ".weight") && control.has(layer + ".up") &&
        control.has(layer + ".down")) {
      for (const char* role : {"up", "down"})
        change.parts[role] = control.tensors.extract(str(layer, ".", role)).mapped();
    } else if (!is_lora && control.has(name)) {
      change.parts["diff"] = control.tensors.at(name);
    } else {
      const bool is_encoder = !name.starts_with("up_blocks.") && !name.starts_with("conv_out.") &&
                              !name.starts_with("conv_norm_out.") && !contains(name, "cond_proj");
      if (is_lora && is_encoder) control.tensors.emplace(name, base);
      continue;
    }
    // An inpainting UNet takes more channels than its ControlNets.
    const int64_t channels = delta_shape(change).value_or(std::pair(0, 0)).second / 9;
    Sizes shape = base.shape;
    if (name == "conv_in.weight" && channels > 0 && channels < shape.at(1)) shape[1] = channels;
    if (!delta_fits(change, shape))
      throw InputError("The ControlNet ", control.origin, " does not fit the model's UNet at ",
                       name, ".");
    const auto read = [change, shape, whole = base] {
      const at::Tensor weight = whole.read().reshape(whole.shape);
      return with_delta(shape == whole.shape ? weight : weight.narrow(1, 0, shape[1]), change, 1);
    };
    control.tensors[name] = {shape, read, base.type,
                             base.version + change.parts.begin()->second.version};
  }
}

/// The tensors show the layers. What they cannot show is as the config says, or else as in the
/// UNet.
ControlNetConfig infer_control_net(const WeightSource& weights, const Config& config,
                                   const Architecture& model) {
  ControlNetConfig control{model.unet,
                           {weights.size("controlnet_cond_embedding.conv_in.weight", 0)}};
  UNetConfig& encoder = control.encoder;
  const auto levels = static_cast<size_t>(weights.count_blocks("down_blocks.", kMaxLevels));
  if (levels != model.unet.down.size())
    throw InputError("The ControlNet ", weights.origin, " has ", levels,
                     " levels, and the model's UNet has ", model.unet.down.size(), ".");
  const std::vector<Config> heads =
      config[config["num_attention_heads"].is_set() ? "num_attention_heads" : "attention_head_dim"]
          .spread(levels);
  for (size_t level = 0; level < levels; ++level) {
    encoder.down[level] = infer_block(weights, str("down_blocks.", level, "."), model.variant);
    encoder.down[level].heads = heads[level].integer(model.unet.down[level].heads);
  }
  encoder.middle = infer_block(weights, "mid_block.", model.variant);
  encoder.middle->heads = encoder.down.back().heads;
  encoder.up.clear();
  encoder.in_channels = model.vae.latent_channels;
  encoder.guidance_width = 0;
  encoder.norm = {config["norm_num_groups"].integer(encoder.norm.groups),
                  config["norm_eps"].number(encoder.norm.epsilon)};
  if (!weights.has("add_embedding.linear_1.weight")) encoder.size_width = 0;
  for (int block = 1; block < weights.count_numbered("controlnet_cond_embedding.blocks.");
       block += 2)
    control.hint_widths.push_back(
        weights.size(str("controlnet_cond_embedding.blocks.", block, ".weight"), 0));
  if (control.hint_widths.size() > kMaxLevels ||
      1 << (control.hint_widths.size() - 1) != model.vae.size_factor())
    throw InputError("The ControlNet ", weights.origin,
                     " does not bring its hint to the size of this model's latents.");
  if (weights.has("task_embedding")) {
    control.types = weights.size("task_embedding", 0);
    control.type_width = weights.size("control_add_embedding.linear_1.weight", 1) / control.types;
  }
  return control;
}

std::vector<Shape> residual_shapes(const Graph& graph) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, id] : graph.outputs) shapes[name] = graph.nodes[id].shape;
  for (const Node& node : graph.nodes) {
    if (const auto* input = node.as<op::Input>()) shapes[input->name] = node.shape;
  }
  std::vector<Shape> residuals;
  while (shapes.contains(str("residual.", residuals.size())))
    residuals.push_back(shapes.at(str("residual.", residuals.size())));
  return residuals;
}

/// A Union model passes the hint's mean and its type's embedding through transformer blocks. Their
/// attention runs along the batch, whose entries are all alike, so it returns its values unchanged.
class UnionBias {
 public:
  UnionBias(WeightSource& control, int64_t width)
      : width_(width),
        layers_(control.count_numbered("transformer_layes.")),
        weights_{control.origin} {
    for (const char* start : {"transformer_layes.", "spatial_ch_projs.", "task_embedding"}) {
      for (auto& [name, tensor] : control.take(start).tensors)
        weights_.tensors[start + name] = std::move(tensor);
    }
  }

  at::Tensor operator()(const at::Tensor& features, int type) const {
    at::Tensor x = features.mean({0, 1, 2}).add(
        weights_.read({"task_embedding", {weights_.size("task_embedding", 0), width_}})[type]);
    for (int index = 0; index < layers_; ++index) {
      const std::string layer = str("transformer_layes.", index, ".");
      const at::Tensor values =
          linear(norm(x, layer + "ln_1."), layer + "attn.in_proj_", 3 * width_).chunk(3)[2];
      x = x.add(linear(values, layer + "attn.out_proj.", width_));
      const at::Tensor h = linear(norm(x, layer + "ln_2."), layer + "mlp.c_fc.", 4 * width_);
      x = x.add(linear(h.mul(h.mul(1.702).sigmoid()), layer + "mlp.c_proj.", width_));
    }
    return linear(x, "spatial_ch_projs.", width_);
  }

 private:
  at::Tensor linear(const at::Tensor& x, const std::string& name, int64_t outputs) const {
    return weights_.read({name + "weight", {outputs, x.size(0)}})
        .mv(x)
        .add(weights_.read({name + "bias", {outputs}}));
  }

  at::Tensor norm(const at::Tensor& x, const std::string& name) const {
    return at::layer_norm(x, width_, weights_.read({name + "weight", {width_}}),
                          weights_.read({name + "bias", {width_}}));
  }

  int64_t width_;
  int layers_;
  WeightSource weights_;
};

}  // namespace

ControlNet StableDiffusion::open_control(const Location& location) const {
  const Config config = config_beside(location);
  const WeightSource file =
      location.folder ? read_weights(*location.folder, "") : open_weights_file(location.file);
  require_kind(file, FileKind::ControlNet);
  require_fit(identify_control(file).value(), file.origin, *this);

  WeightSource own = standard_control_net(file);
  for (const char* marker : {"lora_controlnet", "difference"}) own.tensors.erase(marker);
  if (file.has("lora_controlnet") || file.has("difference"))
    add_unet_weights(own, weights.at("unet"), file.has("lora_controlnet"));
  const ControlNetConfig layout = infer_control_net(own, config, architecture);

  const std::string name = lower_case(control_label(file.files.begin()->first));
  ControlNet control{
      .network = {},
      .types = layout.types,
      .pools_globally = config["global_pool_conditions"].flag(contains(name, "shuffle")),
      .takes_bgr = config["controlnet_conditioning_channel_order"].text("rgb") == "bgr",
      .masked_value = architecture.is_xl() ? 0. : -1.,
      .size_factor = architecture.vae.size_factor()};
  if (layout.types > 0) control.type_bias = UnionBias(own, layout.encoder.down.front().channels);

  const int side = architecture.vae.size_factor() << (architecture.unet.down.size() - 1);
  const auto build = [layout, model = architecture](const GraphShape& shape) {
    return shape.tokens == 0 ? hint_graph(layout, shape.size.height, shape.size.width)
                             : controlnet_graph(layout, model.unet_shape(shape));
  };
  const GraphShape small{.size = {side, side}, .tokens = 1};
  const Graph hint = build({small.size});
  const Graph graph = build(small);
  UNetShape controlled = architecture.unet_shape(small);
  controlled.extras.residuals = true;
  if (residual_shapes(graph) != residual_shapes(unet_graph(architecture.unet, controlled)))
    throw InputError("The ControlNet ", file.origin, " is for a UNet with other layers than this ",
                     family, " model's.");
  std::vector<Weight> used = graph.weights();
  std::ranges::move(hint.weights(), std::back_inserter(used));
  check_weights(own, used, control.remarks);
  control.network = {"controlnet",
                     "ControlNet",
                     NetworkRole::Control,
                     std::move(own),
                     fingerprint(graph).substr(0, 8) + fingerprint(hint).substr(0, 8),
                     small,
                     build};
  return control;
}

}  // namespace overpaint::stable_diffusion
