#include "nets/blocks.h"

#include "base/strings.h"

namespace overpaint {

Value resnet(const Builder& block, Value x, int64_t channels, Norm norm,
             std::optional<Value> time) {
  Value h = block.silu((block / "norm1").group_norm(x, norm.groups, norm.epsilon));
  h = (block / "conv1").conv(h, channels);
  if (time) h = block.add(h, (block / "time_emb_proj").linear(*time, channels));
  h = block.silu((block / "norm2").group_norm(h, norm.groups, norm.epsilon));
  h = (block / "conv2").conv(h, channels);
  if (x.channels() == channels) return block.add(h, x);
  return block.add(h, (block / "conv_shortcut").conv(x, channels, kPointwise));
}

Value attend(const Builder& block, Value x, Value context, int heads, Bias bias) {
  const Value queries = (block / "to_q").linear(x, x.channels(), bias);
  const Value keys = (block / "to_k").linear(context, x.channels(), bias);
  const Value values = (block / "to_v").linear(context, x.channels(), bias);
  const Value mixed = block.attention(queries, keys, values, {.heads = heads});
  return (block / "to_out.0").linear(mixed, x.channels());
}

Value spatial_attention(const Builder& block, Value x, int heads, Norm norm) {
  const Value h = (block / "group_norm").group_norm(x, norm.groups, norm.epsilon);
  return block.add(attend(block, h, h, heads, Bias::With), x);
}

Value embedding_mlp(const Builder& block, Value x, int64_t width) {
  return (block / "linear_2").linear(block.silu((block / "linear_1").linear(x, width)), width);
}

Value upsampler(const Builder& block, Value x, int64_t height, int64_t width) {
  return (block / "upsamplers.0.conv").conv(block.upsample(x, height, width), x.channels());
}

std::vector<int> read_level_widths(const Config& config) {
  const Config list = config["block_out_channels"];
  std::vector<int> widths;
  for (const Config& item : list.items()) widths.push_back(item.integer({}, 1, kMaxChannels));
  if (widths.empty() || widths.size() > kMaxLevels) {
    list.reject(str("must have 1 to ", kMaxLevels, " entries"));
  }
  return widths;
}

}  // namespace overpaint
