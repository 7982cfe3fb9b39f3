#include "nets/wan_vae.h"

#include "graph/builder.h"
#include "nets/blocks.h"

namespace overpaint {
namespace {

Value pixel_norm(const Builder& layer, Value x) {
  // diffusers divides by the Euclidean norm, or by 1e-12 if that is larger.
  return layer.emit(op::RmsNorm{layer.weight("gamma", {x.channels()}), 1e-24}, {x});
}

Value wan_resnet(const Builder& block, Value x, int64_t channels) {
  Value h = (block / "conv1").conv(block.silu(pixel_norm(block / "norm1", x)), channels);
  h = (block / "conv2").conv(block.silu(pixel_norm(block / "norm2", h)), channels);
  if (x.channels() == channels) return block.add(h, x);
  return block.add(h, (block / "conv_shortcut").conv(x, channels, kPointwise));
}

Value wan_middle(const Builder& block, Value x) {
  x = wan_resnet(block / "resnets.0", x, x.channels());
  const Builder attention = block / "attentions.0";
  Value h =
      (attention / "to_qkv").conv(pixel_norm(attention / "norm", x), 3 * x.channels(), kPointwise);
  h = (attention / "proj").conv(attention.emit(op::Attention{}, {h}), x.channels(), kPointwise);
  return wan_resnet(block / "resnets.1", attention.add(h, x), x.channels());
}

Value wan_head(const Builder& half, Value x, int64_t channels) {
  return (half / "conv_out").conv(half.silu(pixel_norm(half / "norm_out", x)), channels);
}

Value wan_downsampler(const Builder& block, Value x) {
  return (block / "resample.1").conv(x, x.channels(), {.stride = 2, .padding_before = 0});
}

Value wan_upsampler(const Builder& block, Value x, int64_t channels) {
  return (block / "resample.1")
      .conv(block.upsample(x, 2 * x.shape.height, 2 * x.shape.width), channels);
}

/// Without shortcuts, the encoder's blocks are numbered through all levels.
Value plain_down_blocks(const Builder& blocks, Value x, const WanVaeConfig& config) {
  size_t number = 0;
  for (size_t level = 0; level < config.widths.size(); ++level) {
    for (int layer = 0; layer < config.layers; ++layer)
      x = wan_resnet(blocks / number++, x, config.widths[level]);
    if (level + 1 < config.widths.size()) x = wan_downsampler(blocks / number++, x);
  }
  return x;
}

Value residual_down_blocks(const Builder& blocks, Value x, const WanVaeConfig& config) {
  for (size_t level = 0; level < config.widths.size(); ++level) {
    const Builder block = blocks / level;
    const bool is_last = level + 1 == config.widths.size();
    Value h = x;
    for (int layer = 0; layer < config.layers; ++layer)
      h = wan_resnet(block / "resnets" / layer, h, config.widths[level]);
    if (!is_last) h = wan_downsampler(block / "downsampler", h);
    const op::AverageDown shortcut{is_last ? 1 : 2,
                                   !is_last && config.halves_frames[level] ? 2 : 1};
    x = block.add(h, block.emit(shortcut, {x}, h.shape));
  }
  return x;
}

}  // namespace

WanVaeConfig WanVaeConfig::read(const Config& config) {
  const bool is_21 = config["_class_name"].text("") == "AutoencoderKLQwenImage21";
  if (!is_21) config["_class_name"].expect("AutoencoderKLQwenImage");
  config["attn_scales"].expect("[]");
  config["patch_size"].expect("null");

  WanVaeConfig vae;
  vae.first_width = config["base_dim"].integer(96, 1, kMaxChannels);
  const Config decoder_base = config["decoder_base_dim"];
  const int decoder_width = decoder_base.integer(
      is_21 && !decoder_base.present() ? 144 : vae.first_width, 1, kMaxChannels);
  std::vector multipliers = is_21 ? std::vector{1, 2, 4, 8, 8} : std::vector{1, 2, 4, 4};
  if (const Config list = config["dim_mult"]; list.is_set()) {
    multipliers.clear();
    for (const Config& item : list.items()) multipliers.push_back(item.integer({}, 1, 64));
    if (multipliers.empty() || multipliers.size() > kMaxLevels)
      list.reject(str("must have 1 to ", kMaxLevels, " entries"));
  }
  for (const int multiplier : multipliers) {
    vae.widths.push_back(vae.first_width * multiplier);
    vae.decoder_widths.push_back(decoder_width * multiplier);
  }
  // The key is misspelt in diffusers.
  for (const Config& flag : config["temperal_downsample"].spread(multipliers.size() - 1))
    vae.halves_frames.push_back(flag.flag(!vae.halves_frames.empty()));
  vae.layers = config["num_res_blocks"].integer(2, 1, kMaxLayers);
  vae.latent_channels = config["z_dim"].integer(is_21 ? 64 : 16, 1, kMaxChannels);
  vae.pixel_channels =
      config[is_21 ? "in_channels" : "input_channels"].integer(is_21 ? 4 : 3, 3, 4);
  config["out_channels"].expect(str(vae.pixel_channels));
  vae.has_shortcuts = is_21 && config["is_residual"].flag(true);
  return vae;
}

Graph vae_encoder_graph(const WanVaeConfig& config, int64_t height, int64_t width) {
  Graph graph;
  const Builder net(graph);
  const Builder encoder = net / "encoder";
  Value x = net.input({"pixels"}, {1, height, width, config.pixel_channels});
  x = (encoder / "conv_in").conv(x, config.first_width);
  x = (config.has_shortcuts ? residual_down_blocks : plain_down_blocks)(encoder / "down_blocks", x,
                                                                        config);
  x = wan_head(encoder, wan_middle(encoder / "mid_block", x), int64_t{2} * config.latent_channels);
  net.output("moments", (net / "quant_conv").conv(x, x.channels(), kPointwise));
  return graph;
}

Graph vae_decoder_graph(const WanVaeConfig& config, int64_t height, int64_t width) {
  Graph graph;
  const Builder net(graph);
  const Builder decoder = net / "decoder";
  Value x = net.input({"latents"}, {1, height, width, config.latent_channels});
  x = (net / "post_quant_conv").conv(x, x.channels(), kPointwise);
  x = wan_middle(decoder / "mid_block",
                 (decoder / "conv_in").conv(x, config.decoder_widths.back()));

  for (size_t level = config.widths.size(), number = 0; level-- > 0; ++number) {
    const Builder block = decoder / "up_blocks" / number;
    Value h = x;
    for (int layer = 0; layer <= config.layers; ++layer)
      h = wan_resnet(block / "resnets" / layer, h, config.decoder_widths[level]);
    if (level == 0) {
      x = h;
    } else if (config.has_shortcuts) {
      h = wan_upsampler(block / "upsampler", h, h.channels());
      x = block.add(
          h, block.emit(op::RepeatUp{config.halves_frames[level - 1] ? 2 : 1}, {x}, h.shape));
    } else {
      x = wan_upsampler(block / "upsamplers.0", h, h.channels() / 2);
    }
  }
  net.output("pixels", wan_head(decoder, x, config.pixel_channels));
  return graph;
}

}  // namespace overpaint
