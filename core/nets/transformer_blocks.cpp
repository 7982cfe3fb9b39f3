#include "nets/transformer_blocks.h"

#include <algorithm>
#include <numeric>

namespace overpaint {

Projections project(const Builder& attention, Value x, const Heads& heads,
                    const Rotations& rotations, const AttentionNames& names) {
  const auto linear = [&](const char* name, int64_t count) {
    return (attention / name).linear(x, count * heads.width, Bias::Without);
  };
  const auto prepare = [&](const char* name, Value projected) {
    const Builder layer = attention / name;
    const op::QkNorm norm{
        heads.has_norms ? std::optional(layer.weight("weight", {heads.width})) : std::nullopt,
        heads.width,
        heads.epsilon,
        heads.zero_centred,
        heads.rotates_halves,
        static_cast<int>(rotations.first_token)};
    return rotations.table ? layer.emit(norm, {projected, *rotations.table})
                           : layer.emit(norm, {projected});
  };
  return {prepare(names.query_norm, linear(names.queries, heads.count)),
          prepare(names.key_norm, linear(names.keys, heads.key_count)),
          linear(names.values, heads.key_count)};
}

Value attend(const Builder& attention, const Projections& projections, const Heads& heads,
             std::optional<Value> visible_keys) {
  const auto& [queries, keys, values] = projections;
  if (!visible_keys) return attention.attention(queries, keys, values, {heads.count});
  return attention.emit(op::MaskedAttention{heads.count}, {queries, keys, values, *visible_keys});
}

Value constant_input(const Builder& net, const std::string& name, Shape shape) {
  return net.input({.name = name, .constant = true}, shape);
}

Rotations rotations_input(const Builder& net, int64_t batch, int64_t tokens, const Heads& heads) {
  return {net.input({.name = "rotations", .exact = true, .constant = true},
                    {batch, 1, tokens, int64_t{2} * heads.width})};
}

Value count_input(const Builder& net, const std::string& name, int64_t batch, int64_t queries) {
  return net.input({.name = name, .exact = true, .constant = true}, {batch, 1, queries, 1});
}

Value timestep_input(const Builder& net, int64_t batch) {
  return net.sinusoid(net.input({.name = "timestep", .exact = true}, {.batch = batch}), {256});
}

std::vector<int> read_rotary_axes(const Config& list, const std::vector<int>& usual,
                                  int head_width) {
  std::vector<int> axes = usual;
  for (size_t index = 0; list.is_set() && index < axes.size(); ++index)
    axes[index] = list.spread(axes.size())[index].integer({}, 2, head_width);
  const bool are_even = std::ranges::all_of(axes, [](int width) { return width % 2 == 0; });
  if (!are_even || std::reduce(axes.begin(), axes.end()) != head_width)
    list.reject(str("must be even numbers that add up to a head's width of ", head_width));
  return axes;
}

int read_hidden_width(const Config& ratio, double usual, int64_t width) {
  constexpr int kLargestRatio = 64;
  const double hidden = ratio.number(usual) * static_cast<double>(width);
  if (hidden < 1 || ratio.number(usual) > kLargestRatio)
    ratio.reject(str("must be above 0 and at most ", kLargestRatio));
  return static_cast<int>(hidden);
}

}  // namespace overpaint
