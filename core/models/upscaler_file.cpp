#include "models/upscaler_file.h"

#include <ATen/ops/full.h>

#include <cmath>

#include "base/errors.h"
#include "graph/graph_json.h"
#include "models/weight_checks.h"
#include "nets/blocks.h"
#include "weights/renaming.h"

namespace overpaint {
namespace {

using at::Tensor;
using Kind = UpscalerConfig::Kind;

constexpr int kMostScale = 16;

/// Trainers save the weights under one of these keys, and the averaged ones are the better.
std::string wrapper_of(const WeightSource& file) {
  std::string prefix;
  for (const char* key :
       {"model_state_dict.", "params_ema.", "params-ema.", "params.", "model.", "net."}) {
    // ESRGAN's own layers are numbered under "model".
    if (prefix.empty() && file.has_prefix(key) && !file.has(str(key, "0.weight"))) prefix = key;
  }
  // torch.compile may have wrapped the network before or after DataParallel did.
  for (const char* key : {"_orig_mod.", "module.", "_orig_mod.", "netG."}) {
    if (file.has_prefix(prefix + key)) prefix += key;
  }
  return prefix;
}

/// The name of another architecture, by a tensor that only it has; null if there is none.
const char* unsupported_architecture(const WeightSource& file, const std::string& prefix) {
  static const std::vector<std::pair<const char*, const char*>> signs{
      {"layers.0.residual_group.overlap_attn.qkv.weight", "HAT"},
      {"layers.0.residual_group.td", "ATD"},
      {"layers.0.residual_group.hf_blocks.0.attn.temperature", "CRAFT"},
      {"layers.0.residual_group.blocks.0.attn.logit_scale", "Swin2SR"},
      {"layers.0.residual_group.blocks.0.norm1.weight", "SwinIR"},
      {"layers.0.swin1.norm1.weight", "DRCT"},
      {"layers.0.blocks.0.gamma", "RGT"},
      {"before_RG.1.weight", "DAT"},
      {"norm_start.weight", "GRL"},
      {"residual_layer.0.residual_layer.0.layer.0.fn.0.weight", "OmniSR"},
      {"feats.1.refine.weight", "PLKSR"},
      {"feats.0.safm.aggr.weight", "SAFMN"},
      {"unet1.conv1.conv.0.weight", "Real-CUGAN"},
      {"gblocks.0.weight", "MoSR"},
      {"m_head.0.weight", "SCUNet"},
      {"body.0.body.0.body.3.conv_du.0.weight", "RCAN"},
      {"initial.cnn.depthwise.weight", "Swift-SRGAN"},
      {"b_fea_conv.0.weight", "SPSR"},
      {"model.1.sub.0.RDB1.conv1x1.weight", "ESRGAN+"}};
  const auto found =
      std::ranges::find_if(signs, [&](const auto& sign) { return file.has(prefix + sign.first); });
  return found == signs.end() ? nullptr : found->second;
}

std::optional<Kind> kind_of(const WeightSource& file, const std::string& prefix) {
  const auto has = [&](const char* name) { return file.has(prefix + name); };
  if (has("model.1.sub.0.RDB1.conv1.0.weight") || has("RRDB_trunk.0.RDB1.conv1.weight") ||
      has("body.0.rdb1.conv1.weight"))
    return Kind::Rrdb;
  if (has("body.0.weight") && has("body.1.weight") && has("body.2.weight")) return Kind::Compact;
  return has("conv_cat.weight") && file.has_prefix(prefix + "block_6.c3_r.")
             ? std::optional(Kind::Span)
             : std::nullopt;
}

/// Gives ESRGAN's and BSRGAN's tensors the names of Real-ESRGAN.
void standardise_rrdb(WeightSource& weights) {
  NamePairs prefixes{{"model.0.", "conv_first."},
                     {"RRDB_trunk.", "body."},
                     {"trunk_conv.", "conv_body."},
                     {"upconv", "conv_up"},
                     {"HRconv.", "conv_hr."}};
  prefixes.emplace_back(str("model.1.sub.", weights.count_numbered("model.1.sub.") - 1, "."),
                        "conv_body.");
  prefixes.emplace_back("model.1.sub.", "body.");
  // Each doubling takes three numbers, and then two convolutions follow with an activation between.
  int layer = 3;
  for (; weights.has(str("model.", layer, ".weight")); layer += 3)
    prefixes.emplace_back(str("model.", layer, "."), str("conv_up", layer / 3, "."));
  prefixes.emplace_back(str("model.", layer - 1, "."), "conv_hr.");
  prefixes.emplace_back(str("model.", layer + 1, "."), "conv_last.");
  const NamePairs parts{{".RDB", ".rdb"}, {".0.weight", ".weight"}, {".0.bias", ".bias"}};
  weights.rename([&](const std::string& name) { return translate(name, prefixes, parts); });
}

void scale_tensor(WeightSource& weights, const std::string& name, double factor) {
  if (!weights.has(name)) return;
  StoredTensor& tensor = weights.tensors.at(name);
  tensor.read = [read = tensor.read, factor] { return read().mul(factor); };
}

void add_constant_vector(WeightSource& weights, const std::string& name, int64_t length,
                         float value) {
  weights.tensors[name] = {{length}, [=] { return at::full({length}, value); }};
}

/// The scale of a network that ends in a pixel shuffle. A wrong one fails the check of the shapes.
int shuffled_scale(const WeightSource& weights, const std::string& last) {
  return std::max(1, static_cast<int>(std::lround(std::sqrt(weights.size(last, 0) / 3.0))));
}

void require_rgb(const WeightSource& weights, bool is_rgb) {
  if (!is_rgb)
    throw InputError("The upscaler ", weights.origin,
                     " is for pictures that are not RGB, which Overpaint does not run.");
}

UpscalerConfig prepare_rrdb(WeightSource& weights) {
  standardise_rrdb(weights);
  const int inputs = weights.size("conv_first.weight", 1);
  require_rgb(weights, (inputs == 3 || inputs == 12 || inputs == 48) &&
                           weights.size("conv_last.weight", 0) == 3);
  UpscalerConfig config{.kind = Kind::Rrdb,
                        .width = weights.size("conv_first.weight", 0),
                        .depth = weights.count_blocks("body.", kMaxLayers),
                        .growth = weights.size("body.0.rdb1.conv1.weight", 0),
                        .unshuffle = inputs == 48   ? 4
                                     : inputs == 12 ? 2
                                                    : 1};
  int levels = 0;
  while (1 << levels <= kMostScale && weights.has(str("conv_up", levels + 1, ".weight"))) ++levels;
  config.scale = std::max(1, (1 << levels) / config.unshuffle);
  for (int block = 0; block < config.depth; ++block) {
    for (int dense = 1; dense <= 3; ++dense) {
      for (const char* part : {"weight", "bias"})
        scale_tensor(weights, str("body.", block, ".rdb", dense, ".conv5.", part), kResidualScale);
    }
  }
  add_constant_vector(weights, "residual_scale", config.width, kResidualScale);
  scale_tensor(weights, "conv_first.weight", 1.0 / 255);
  return config;
}

UpscalerConfig prepare_compact(WeightSource& weights) {
  require_rgb(weights, weights.size("body.0.weight", 1) == 3);
  const int last = weights.count_blocks("body.", 4 * kMaxLayers) - 1;
  scale_tensor(weights, "body.0.weight", 1.0 / 255);
  return {.kind = Kind::Compact,
          .width = weights.size("body.0.weight", 0),
          .depth = last / 2,
          .scale = shuffled_scale(weights, str("body.", last, ".weight"))};
}

/// A SPAN is trained with three convolutions in a row beside a shortcut, which together are one 3x3
/// convolution. Its stored copy of that one may be out of date.
void fold_branches(WeightSource& weights, const std::string& layer) {
  if (!weights.has(layer + "sk.weight")) return;
  const WeightSource parts = weights.take(layer);
  const int64_t outputs = parts.size("sk.weight", 0);
  const int64_t inputs = parts.size("sk.weight", 1);
  const int64_t first = parts.size("conv.0.weight", 0);
  const int64_t second = parts.size("conv.1.weight", 0);
  const std::vector<Weight> all{{"conv.0.weight", {first, inputs}},
                                {"conv.1.weight", {second, first, 3, 3}},
                                {"conv.2.weight", {outputs, second}},
                                {"sk.weight", {outputs, inputs}},
                                {"conv.0.bias", {first}},
                                {"conv.1.bias", {second}},
                                {"conv.2.bias", {outputs}},
                                {"sk.bias", {outputs}}};
  parts.require(all);
  const auto read = [parts, all](size_t index) { return parts.read(all[index]); };
  const auto weight = [read] {
    Tensor window = read(2).matmul(read(1).permute({2, 3, 0, 1})).matmul(read(0));
    window[1][1].add_(read(3));
    return window.permute({2, 3, 0, 1}).contiguous();
  };
  const auto bias = [read] {
    return read(2).mv(read(1).sum({2, 3}).mv(read(4)).add(read(5))).add(read(6)).add(read(7));
  };
  weights.tensors[layer + "eval_conv.weight"] = {
      {outputs, inputs, 3, 3}, weight, "F32", parts.version()};
  weights.tensors[layer + "eval_conv.bias"] = {{outputs}, bias, "F32", parts.version()};
}

UpscalerConfig prepare_span(WeightSource& weights) {
  for (const char* layer : {"conv_1.", "conv_2."}) fold_branches(weights, layer);
  for (int block = 1; block <= 6; ++block) {
    for (int conv = 1; conv <= 3; ++conv)
      fold_branches(weights, str("block_", block, ".c", conv, "_r."));
  }
  const std::string first = "conv_1.eval_conv.weight";
  require_rgb(weights, weights.size(first, 1) == 3);
  const UpscalerConfig config{.kind = Kind::Span,
                              .width = weights.size(first, 0),
                              .scale = shuffled_scale(weights, "upsampler.0.weight"),
                              .subtracts_mean = weights.tensors.erase("no_norm") == 0};
  if (!config.subtracts_mean) scale_tensor(weights, first, 1.0 / 255);
  add_constant_vector(weights, "half", config.width, 0.5);
  return config;
}

std::pair<UpscalerConfig, WeightSource> prepared(WeightSource file) {
  const std::string prefix = wrapper_of(file);
  const Kind kind = kind_of(file, prefix).value();
  WeightSource weights = file.take(prefix);
  weights.warnings = file.warnings;
  const UpscalerConfig config = (kind == Kind::Rrdb      ? prepare_rrdb
                                 : kind == Kind::Compact ? prepare_compact
                                                         : prepare_span)(weights);
  if (config.scale > kMostScale)
    throw InputError("The upscaler ", file.origin, " enlarges more than the limit of ", kMostScale,
                     " times.");
  return {config, std::move(weights)};
}

}  // namespace

std::optional<Identity> identify_upscaler(const WeightSource& file) {
  const std::string prefix = wrapper_of(file);
  if (const char* name = unsupported_architecture(file, prefix))
    throw InputError("The file ", file.origin, " is an upscaler of the architecture ", name,
                     ", and Overpaint runs only RRDBNet (ESRGAN), Compact and SPAN.");
  if (!kind_of(file, prefix)) return std::nullopt;
  const UpscalerConfig config = prepared(file).first;
  return Identity{FileKind::Upscaler,
                  str(std::array{"RRDBNet", "Compact", "SPAN"}.at(static_cast<size_t>(config.kind)),
                      " x", config.scale)};
}

UpscalerFile read_upscaler(const WeightSource& file) {
  require_kind(file, FileKind::Upscaler);
  auto [config, weights] = prepared(file);
  const auto build = [layout = config](const GraphShape& shape) {
    return upscaler_graph(layout, shape.size.height / layout.unshuffle,
                          shape.size.width / layout.unshuffle);
  };
  const GraphShape small{{16, 16}};
  const Graph graph = build(small);
  Texts remarks;
  check_weights(weights, graph.weights(), remarks);
  return {config,
          {"upscaler", "upscaler", NetworkRole::Upscaler, std::move(weights), fingerprint(graph),
           small, build},
          remarks};
}

}  // namespace overpaint
