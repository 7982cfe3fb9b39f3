#include "families/ddpm/unet_2d.h"

namespace overpaint::ddpm {
namespace {

constexpr int kColours = 3;

bool has_attention(const Config& type, const std::string& plain_type) {
  if (type.text() == plain_type) return false;
  type.expect("Attn" + plain_type);
  return true;
}

/// For a key whose absence means diffusers' default, and whose null means something else.
bool is_null(const Config& value) { return value.present() && !value.is_set(); }

Value self_attention(const Builder& block, Value x, const UNet2DConfig& config, Norm norm) {
  const int64_t heads = config.head_width == 0 ? 1 : x.channels() / config.head_width;
  return spatial_attention(block, x, static_cast<int>(std::max<int64_t>(heads, 1)), norm);
}

}  // namespace

UNet2DConfig UNet2DConfig::read(const Config& config) {
  for (const auto& [key, supported] : {std::pair("_class_name", "UNet2DModel"),
                                       {"act_fn", "silu"},
                                       {"center_input_sample", "false"},
                                       {"class_embed_type", "null"},
                                       {"downsample_type", "conv"},
                                       {"in_channels", "3"},
                                       {"mid_block_scale_factor", "1"},
                                       {"mid_block_type", "UNetMidBlock2D"},
                                       {"num_class_embeds", "null"},
                                       {"out_channels", "3"},
                                       {"resnet_time_scale_shift", "default"},
                                       {"time_embedding_type", "positional"},
                                       {"upsample_type", "conv"}}) {
    config[key].expect(supported);
  }
  if (is_null(config["norm_num_groups"])) config["norm_num_groups"].reject("must be a number");

  UNet2DConfig unet;
  const std::vector<int> widths = read_level_widths(config);
  const std::vector<Config> down_types = config["down_block_types"].spread(widths.size());
  const std::vector<Config> up_types = config["up_block_types"].spread(widths.size());
  for (size_t level = 0; level < widths.size(); ++level) {
    unet.levels.push_back({widths[level], has_attention(down_types[level], "DownBlock2D"),
                           has_attention(up_types[widths.size() - 1 - level], "UpBlock2D")});
  }
  unet.layers_per_block = config["layers_per_block"].integer(2, 1, kMaxLayers);
  unet.has_middle_block = !is_null(config["mid_block_type"]);
  unet.middle_attends = config["add_attention"].flag(true);
  const Config head_width = config["attention_head_dim"];
  unet.head_width = is_null(head_width) ? 0 : head_width.integer(8);
  unet.downsample_padding = config["downsample_padding"].integer(1, 0, 1);
  unet.norm = {config["norm_num_groups"].integer(32), config["norm_eps"].number(1e-5)};
  unet.middle_norm = {config["attn_norm_num_groups"].integer(unet.norm.groups), unet.norm.epsilon};
  unet.timestep = {widths.front(), config["flip_sin_to_cos"].flag(true),
                   config["freq_shift"].number(0)};
  unet.time_width = config["time_embedding_dim"].integer(4 * widths.front());
  const std::vector<Config> sides = config["sample_size"].spread(2);
  unet.sample_size = sides.front().integer({}, 1, 4096);
  if (sides.back().integer() != unet.sample_size) config["sample_size"].reject("must be square");
  return unet;
}

Graph unet_2d_graph(const UNet2DConfig& config, int64_t batch, int64_t height, int64_t width) {
  Graph graph;
  const Builder net(graph);
  const Value timestep = net.input({.name = "timestep", .exact = true}, {.batch = batch});
  const Value time = net.silu(embedding_mlp(
      net / "time_embedding", net.sinusoid(timestep, config.timestep), config.time_width));
  const auto layer = [&](const Builder& block, size_t index, Value x, int channels, bool attends) {
    x = resnet(block / "resnets" / index, x, channels, config.norm, time);
    return attends ? self_attention(block / "attentions" / index, x, config, config.norm) : x;
  };

  Value x = net.input({"latents"}, {batch, height, width, kColours});
  x = (net / "conv_in").conv(x, config.levels.front().channels);
  std::vector<Value> skips{x};
  const size_t last = config.levels.size() - 1;
  for (size_t depth = 0; depth <= last; ++depth) {
    const Builder block = net / "down_blocks" / depth;
    const UNet2DConfig::Level& level = config.levels[depth];
    for (int index = 0; index < config.layers_per_block; ++index)
      x = skips.emplace_back(layer(block, index, x, level.channels, level.attends_going_down));
    if (depth == last) break;
    const Window halving{.stride = 2, .padding_before = config.downsample_padding};
    x = skips.emplace_back((block / "downsamplers.0.conv").conv(x, level.channels, halving));
  }

  if (config.has_middle_block) {
    const Builder block = net / "mid_block";
    const int channels = config.levels.back().channels;
    x = layer(block, 0, x, channels, false);
    if (config.middle_attends)
      x = self_attention(block / "attentions.0", x, config, config.middle_norm);
    x = layer(block, 1, x, channels, false);
  }

  for (size_t rise = 0; rise <= last; ++rise) {
    const Builder block = net / "up_blocks" / rise;
    const UNet2DConfig::Level& level = config.levels[last - rise];
    for (int index = 0; index <= config.layers_per_block; ++index) {
      x = layer(block, index, net.concat(x, skips.back()), level.channels, level.attends_going_up);
      skips.pop_back();
    }
    if (rise < last) x = upsampler(block, x, 2 * x.shape.height, 2 * x.shape.width);
  }

  x = net.silu((net / "conv_norm_out").group_norm(x, config.norm.groups, config.norm.epsilon));
  net.output("prediction", (net / "conv_out").conv(x, kColours));
  return graph;
}

}  // namespace overpaint::ddpm
