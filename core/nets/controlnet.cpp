#include "nets/controlnet.h"

#include "base/strings.h"
#include "nets/unet_blocks.h"

namespace overpaint {

Graph hint_graph(const ControlNetConfig& config, int64_t height, int64_t width) {
  Graph graph;
  const Builder net = Builder(graph) / "controlnet_cond_embedding";
  Value x = net.input({"hint"}, {1, height, width, 3});
  x = net.silu((net / "conv_in").conv(x, config.hint_widths.front()));
  for (size_t level = 0; level + 1 < config.hint_widths.size(); ++level) {
    x = net.silu((net / "blocks" / (2 * level)).conv(x, x.channels()));
    x = net.silu(
        (net / "blocks" / (2 * level + 1)).conv(x, config.hint_widths[level + 1], {.stride = 2}));
  }
  net.output("features", (net / "conv_out").conv(x, config.encoder.down.front().channels));
  return graph;
}

Graph controlnet_graph(const ControlNetConfig& config, const UNetShape& shape) {
  Graph graph;
  const Builder net(graph);
  const UNetConfig& encoder = config.encoder;
  Value time = time_embedding(net, encoder, shape);
  if (config.types > 0) {
    op::Sinusoid sinusoid = encoder.timestep;
    sinusoid.width = config.type_width;
    const Value types =
        net.input({.name = "types", .exact = true}, {shape.batch, 1, 1, config.types});
    time = net.add(time, embedding_mlp(net / "control_add_embedding", net.sinusoid(types, sinusoid),
                                       encoder.time_width));
  }
  UNetLayers layers(net, encoder, shape, time);
  Value x = net.input({"latents"}, {shape.batch, shape.height, shape.width, encoder.in_channels});
  x = (net / "conv_in").conv(x, encoder.down.front().channels);
  const std::vector<Value> results = layers.encode(net.add(x, net.input({"features"}, x.shape)));
  for (size_t index = 0; index < results.size(); ++index) {
    const Builder zero_conv = index + 1 < results.size() ? net / "controlnet_down_blocks" / index
                                                         : net / "controlnet_mid_block";
    net.output(str("residual.", index),
               zero_conv.conv(results[index], results[index].channels(), kPointwise));
  }
  return graph;
}

}  // namespace overpaint
