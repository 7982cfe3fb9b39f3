#include "nets/unet.h"

#include "base/strings.h"
#include "graph/rewrites.h"
#include "nets/unet_blocks.h"

namespace overpaint {
namespace {

/// The deep features are those that meet the last skip connection.
Value exchange_deep_features(const Builder& net, Value x, DeepFeatures use) {
  if (use == DeepFeatures::Output) net.output("deep_features", x);
  return use == DeepFeatures::Input ? net.input({"deep_features"}, x.shape) : x;
}

}  // namespace

Weight noise_level_table(const UNetConfig& config) {
  return {"class_embedding.weight", {config.noise_levels, config.time_width}};
}

Graph unet_graph(const UNetConfig& config, const UNetShape& shape) {
  Graph graph;
  const Builder net(graph);
  UNetLayers layers(net, config, shape, time_embedding(net, config, shape));
  Value x = net.input({"latents"}, {shape.batch, shape.height, shape.width, config.in_channels});
  std::vector<Value> skips = layers.encode((net / "conv_in").conv(x, config.down.front().channels));
  for (size_t index = 0; shape.extras.residuals && index < skips.size(); ++index)
    skips[index] = net.add(skips[index], net.input({str("residual.", index)}, skips[index].shape));
  x = skips.back();
  skips.pop_back();

  for (size_t level = 0; level < config.up.size(); ++level) {
    const Builder block = net / "up_blocks" / level;
    for (size_t index = 0; index < config.up[level].depths.size(); ++index) {
      if (skips.size() == 1) x = exchange_deep_features(net, x, shape.extras.deep_features);
      x = layers.layer(block, config.up[level], index, block.concat(x, skips.back()));
      skips.pop_back();
    }
    // Aiming at the skip's size, rather than doubling, lets odd sizes through.
    if (!skips.empty())
      x = upsampler(block, x, skips.back().shape.height, skips.back().shape.width);
  }
  x = net.silu((net / "conv_norm_out").group_norm(x, config.norm.groups, config.norm.epsilon));
  net.output("prediction", (net / "conv_out").conv(x, config.out_channels));
  return shape.extras.deep_features == DeepFeatures::Input ? prune(graph) : graph;
}

std::vector<std::pair<std::string, int>> cross_attention_layers(const UNetConfig& config) {
  std::vector<std::pair<std::string, int>> layers;
  const auto add = [&](const std::string& name, const UNetConfig::Block& block) {
    for (size_t index = 0; index < block.depths.size(); ++index) {
      for (int layer = 0; layer < block.depths[index]; ++layer)
        layers.emplace_back(str(name, ".attentions.", index, ".transformer_blocks.", layer),
                            block.channels);
    }
  };
  for (size_t level = 0; level < config.down.size(); ++level)
    add(str("down_blocks.", level), config.down[level]);
  for (size_t level = 0; level < config.up.size(); ++level)
    add(str("up_blocks.", level), config.up[level]);
  if (config.middle) add("mid_block", *config.middle);
  return layers;
}

}  // namespace overpaint
