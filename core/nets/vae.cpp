#include "nets/vae.h"

namespace overpaint {
namespace {

Value resnets(const Builder& block, Value x, int64_t channels, size_t count, Norm norm) {
  for (size_t index = 0; index < count; ++index) {
    x = resnet(block / "resnets" / index, x, channels, norm);
  }
  return x;
}

Value middle(const Builder& block, Value x, const VaeConfig& config) {
  x = resnet(block / "resnets.0", x, x.channels(), config.norm);
  if (config.middle_attention) x = spatial_attention(block / "attentions.0", x, 1, config.norm);
  return resnet(block / "resnets.1", x, x.channels(), config.norm);
}

Value head(const Builder& half, Value x, int64_t channels, Norm norm) {
  x = half.silu((half / "conv_norm_out").group_norm(x, norm.groups, norm.epsilon));
  return (half / "conv_out").conv(x, channels);
}

}  // namespace

VaeConfig VaeConfig::read(const Config& config, std::string_view class_name) {
  config["_class_name"].expect(class_name);
  config["act_fn"].expect("silu");
  config["in_channels"].expect("3");
  config["out_channels"].expect("3");
  // Playground 2.5 has SDXL's shapes, and only these statistics tell it apart.
  config["latents_mean"].expect("null");
  config["latents_std"].expect("null");

  VaeConfig vae;
  vae.widths = read_level_widths(config);
  if (const Config widths = config["decoder_block_out_channels"]; widths.is_set()) {
    for (const Config& width : widths.spread(vae.widths.size()))
      vae.decoder_widths.push_back(width.integer({}, 1, kMaxChannels));
  }
  for (const Config& type : config["down_block_types"].spread(vae.widths.size())) {
    type.expect("DownEncoderBlock2D");
  }
  for (const Config& type : config["up_block_types"].spread(vae.widths.size())) {
    type.expect("UpDecoderBlock2D");
  }
  vae.layers = config["layers_per_block"].integer(1, 1, kMaxLayers);
  vae.latent_channels = config["latent_channels"].integer(4, 1, kMaxChannels);
  vae.norm.groups = config["norm_num_groups"].integer(32);
  vae.middle_attention = config["mid_block_add_attention"].flag(true);
  vae.quant_conv = config["use_quant_conv"].flag(true);
  vae.post_quant_conv = config["use_post_quant_conv"].flag(true);
  vae.scaling_factor = config["scaling_factor"].number(vae.scaling_factor);
  if (vae.scaling_factor <= 0) config["scaling_factor"].reject("must be above 0");
  return vae;
}

Graph vae_encoder_graph(const VaeConfig& config, int64_t height, int64_t width) {
  Graph graph;
  const Builder net(graph);
  const Builder encoder = net / "encoder";
  Value x = net.input({"pixels"}, {1, height, width, 3});
  x = (encoder / "conv_in").conv(x, config.widths.front());
  for (size_t level = 0; level < config.widths.size(); ++level) {
    const Builder block = encoder / "down_blocks" / level;
    x = resnets(block, x, config.widths[level], config.layers, config.norm);
    if (level + 1 < config.widths.size()) {
      x = (block / "downsamplers.0.conv").conv(x, x.channels(), {.stride = 2, .padding_before = 0});
    }
  }
  x = middle(encoder / "mid_block", x, config);
  x = head(encoder, x, int64_t{2} * config.latent_channels, config.norm);
  if (config.quant_conv) x = (net / "quant_conv").conv(x, x.channels(), kPointwise);
  net.output("moments", config.patches ? net.emit(op::Patchify{}, {x}) : x);
  return graph;
}

Graph vae_decoder_graph(const VaeConfig& config, int64_t height, int64_t width) {
  Graph graph;
  const Builder net(graph);
  const Builder decoder = net / "decoder";
  const std::vector<int>& widths =
      config.decoder_widths.empty() ? config.widths : config.decoder_widths;
  Value x = net.input({"latents"},
                      {1, height, width, int64_t{config.patches ? 4 : 1} * config.latent_channels});
  if (config.patches) x = net.emit(op::Unpatchify{}, {x});
  if (config.post_quant_conv) x = (net / "post_quant_conv").conv(x, x.channels(), kPointwise);
  x = (decoder / "conv_in").conv(x, widths.back());
  x = middle(decoder / "mid_block", x, config);
  const size_t levels = config.widths.size();
  for (size_t level = 0; level < levels; ++level) {
    const Builder block = decoder / "up_blocks" / level;
    x = resnets(block, x, widths[levels - 1 - level], config.layers + 1, config.norm);
    if (level + 1 < levels) x = upsampler(block, x, 2 * x.shape.height, 2 * x.shape.width);
  }
  net.output("pixels", head(decoder, x, 3, config.norm));
  return graph;
}

}  // namespace overpaint
