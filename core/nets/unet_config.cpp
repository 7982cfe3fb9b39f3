#include "nets/unet_config.h"

#include <algorithm>

namespace overpaint {
namespace {

/// Options of UNet2DConditionModel that no Stable Diffusion of ours uses, with their defaults.
void refuse_unsupported(const Config& config) {
  static const std::vector<std::pair<std::string, std::string>> defaults = {
      {"_class_name", "UNet2DConditionModel"},
      {"act_fn", "silu"},
      {"attention_type", "default"},
      {"center_input_sample", "false"},
      {"class_embed_type", "null"},
      {"conv_in_kernel", "3"},
      {"conv_out_kernel", "3"},
      {"cross_attention_norm", "null"},
      {"downsample_padding", "1"},
      {"dual_cross_attention", "false"},
      {"encoder_hid_dim", "null"},
      {"mid_block_scale_factor", "1"},
      {"num_attention_heads", "null"},
      {"class_embeddings_concat", "false"},
      {"resnet_time_scale_shift", "default"},
      {"time_embedding_act_fn", "null"},
      {"time_embedding_type", "positional"},
      {"timestep_post_act", "null"},
      {"addition_embed_type", "text_time"},
  };
  for (const auto& [key, supported] : defaults) config[key].expect(supported);
}

/// `depths` is one number for the whole block, or a list with one for each resnet.
UNetConfig::Block read_block(const Config& type, const std::string& plain_type, int channels,
                             int heads, int resnets, const Config& depths) {
  UNetConfig::Block block{channels, heads, std::vector<int>(resnets)};
  if (type.text() == plain_type) return block;
  type.expect("CrossAttn" + plain_type);
  std::ranges::transform(depths.spread(resnets), block.depths.begin(),
                         [](const Config& depth) { return depth.integer(1, 1, kMaxLayers); });
  return block;
}

std::optional<UNetConfig::Block> read_middle(const Config& type, const UNetConfig::Block& lowest,
                                             const Config& depth) {
  // A missing key means the usual block, and null means none.
  if (type.present() && !type.is_set()) return std::nullopt;
  if (type.text("") == "UNetMidBlock2D") return {{lowest.channels, lowest.heads, {0}}};
  type.expect("UNetMidBlock2DCrossAttn");
  const Config first = depth.is_list() ? depth.items().front() : depth;
  return {{lowest.channels, lowest.heads, {first.integer(1, 1, kMaxLayers), 0}}};
}

void read_blocks(const Config& config, UNetConfig& unet) {
  const std::vector<int> widths = read_level_widths(config);
  const size_t levels = widths.size();
  const auto down_types = config["down_block_types"].spread(levels);
  const auto up_types = config["up_block_types"].spread(levels);
  const auto layers = config["layers_per_block"].spread(levels);
  // Despite its name, this key holds the number of heads.
  const auto heads = config["attention_head_dim"].spread(levels);
  const auto depths = config["transformer_layers_per_block"].spread(levels);
  const Config up_depths = config["reverse_transformer_layers_per_block"];
  const auto only_cross = config["only_cross_attention"].spread(levels);

  for (size_t level = 0; level < levels; ++level) {
    unet.down.push_back(read_block(down_types[level], "DownBlock2D", widths[level],
                                   heads[level].integer(8), layers[level].integer(2, 1, kMaxLayers),
                                   depths[level]));
    unet.down.back().only_cross_attention = only_cross[level].flag(false);
  }
  unet.middle = read_middle(config["mid_block_type"], unet.down.back(), depths.back());
  for (size_t index = 0; index < levels; ++index) {
    const size_t level = levels - 1 - index;
    const UNetConfig::Block& mirror = unet.down[level];
    unet.up.push_back(
        read_block(up_types[index], "UpBlock2D", mirror.channels, mirror.heads,
                   static_cast<int>(mirror.depths.size()) + 1,
                   up_depths.is_set() ? up_depths.spread(levels)[index] : depths[level]));
    unet.up.back().only_cross_attention = mirror.only_cross_attention;
  }
}

}  // namespace

UNetConfig UNetConfig::read(const Config& config) {
  refuse_unsupported(config);
  UNetConfig unet;
  read_blocks(config, unet);
  const int width = unet.down.front().channels;
  unet.in_channels = config["in_channels"].integer(4, 1, kMaxChannels);
  unet.out_channels = config["out_channels"].integer(4, 1, kMaxChannels);
  unet.sample_size = config["sample_size"].spread(2).front().integer(64, 1, 1024);
  unet.context_width = config["cross_attention_dim"].integer(1280, 1, kMaxChannels);
  unet.norm = {config["norm_num_groups"].integer(32), config["norm_eps"].number(1e-5)};
  unet.linear_projection = config["use_linear_projection"].flag(false);
  unet.timestep = {width, config["flip_sin_to_cos"].flag(true), config["freq_shift"].number(0)};
  unet.time_width = config["time_embedding_dim"].integer(4 * width);
  unet.guidance_width = config["time_cond_proj_dim"].integer(0);
  unet.noise_levels = config["num_class_embeds"].integer(0);
  if (config["addition_embed_type"].is_set()) {
    unet.size_width = config["addition_time_embed_dim"].integer();
    unet.added_width = config["projection_class_embeddings_input_dim"].integer();
  }
  return unet;
}

}  // namespace overpaint
