#include "backend/reference/transformer_functions.h"

#include <ATen/ops/add.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/stack.h>

#include "base/numbers.h"

namespace overpaint {

at::Tensor rms_normalised(const at::Tensor& x, const at::Tensor& scale, bool zero_centred,
                          double epsilon) {
  const at::Tensor wide = x.to(at::kFloat);
  const at::Tensor factors = scale.to(at::kFloat).add(zero_centred ? 1 : 0);
  return wide.mul(wide.square().mean(-1, true).add(epsilon).rsqrt()).mul_(factors);
}

at::Tensor modulated(const at::Tensor& x, std::span<const at::Tensor> modulation) {
  if (modulation.empty()) return x;
  const at::Tensor scaled = x.mul(modulation[0].to(at::kFloat).add(1));
  return modulation.size() > 1 ? scaled.add_(modulation[1]) : scaled;
}

at::Tensor rotated(const at::Tensor& heads, const at::Tensor& rotations, bool rotates_halves) {
  const std::vector<at::Tensor> waves = rotations.transpose(1, 2).chunk(2, -1);
  const int64_t axis = rotates_halves ? 3 : 4;
  const at::Tensor pairs =
      rotates_halves ? heads.unflatten(3, {2, -1}) : heads.unflatten(3, {-1, 2});
  const at::Tensor turned =
      at::stack({pairs.select(axis, 1).neg(), pairs.select(axis, 0)}, axis).flatten(3);
  return heads.mul(waves[0]).addcmul_(turned, waves[1]);
}

at::Tensor masked_attention(const at::Tensor& queries, const at::Tensor& keys,
                            const at::Tensor& values, const at::Tensor& visible_keys, int heads) {
  const int64_t width = queries.size(3) / heads;
  // A GPU's kernels that take a mask need as many heads of keys as of queries.
  const auto by_head = [&](const at::Tensor& x) {
    const at::Tensor own = x.flatten(1, 2).unflatten(2, {-1, 1, width});
    return own.expand({-1, -1, -1, heads / own.size(2), -1}).flatten(2, 3).transpose(1, 2);
  };
  const at::Tensor places = at::arange(keys.size(1) * keys.size(2), visible_keys.options());
  const at::Tensor mask = places.lt(visible_keys.clamp_min(1));
  return at::scaled_dot_product_attention(by_head(queries), by_head(keys), by_head(values), mask)
      .transpose(1, 2)
      .reshape(queries.sizes());
}

at::Tensor window_attention(const at::Tensor& stacked, const at::Tensor& padding,
                            const at::Tensor& row_positions, const at::Tensor& column_positions,
                            int heads) {
  const int64_t side = (row_positions.size(0) + 1) / 2;
  const int64_t batch = stacked.size(0);
  const int64_t down = divide_up(stacked.size(1), side);
  const int64_t across = divide_up(stacked.size(2), side);
  const auto unpadded = [&](const at::Tensor& x) {
    return x.narrow(1, 0, stacked.size(1)).narrow(2, 0, stacked.size(2));
  };
  const at::Tensor padded = padding.repeat({batch, down * side, across * side, 1});
  unpadded(padded).copy_(stacked);
  const at::Tensor windows = padded.view({batch * down, side, across, side, -1})
                                 .transpose(1, 2)
                                 .reshape({-1, side * side, 3, heads, row_positions.size(1)});

  const at::Tensor places = at::arange(side, stacked.options().dtype(at::kLong));
  const at::Tensor distances = places.unsqueeze(1).sub(places).add(side - 1).flatten();
  const auto by_query_and_key = [&](const at::Tensor& table) {
    return table.index_select(0, distances).view({side, side, -1}).mT();
  };
  const at::Tensor rows = by_query_and_key(row_positions);
  const at::Tensor columns = by_query_and_key(column_positions);
  // The heads take turns, because one head's bias for a whole picture takes 67 MB.
  at::Tensor bias = stacked.new_empty({windows.size(0), side, side, side, side});
  std::vector<at::Tensor> mixed;
  for (const at::Tensor& head : windows.split(1, 3)) {
    const std::vector<at::Tensor> parts = head.permute({2, 0, 3, 1, 4}).unbind();
    const at::Tensor queries = parts[0].reshape({-1, side, side, row_positions.size(1)});
    at::add_out(bias, queries.matmul(rows).unsqueeze(4),
                queries.transpose(1, 2).matmul(columns).transpose(1, 2).contiguous().unsqueeze(3));
    mixed.push_back(at::scaled_dot_product_attention(parts[0], parts[1], parts[2],
                                                     bias.view({-1, 1, side * side, side * side})));
  }
  return unpadded(at::cat(mixed, 3)
                      .view({batch * down, across, side, side, -1})
                      .transpose(1, 2)
                      .reshape({batch, down * side, across * side, -1}));
}

at::Tensor patchified(const at::Tensor& x, bool channels_last) {
  const at::Tensor cut = x.unflatten(2, {-1, 2}).unflatten(1, {-1, 2});
  const at::Tensor ordered =
      channels_last ? cut.permute({0, 1, 3, 2, 4, 5}) : cut.permute({0, 1, 3, 5, 2, 4});
  return ordered.clone(at::MemoryFormat::Contiguous).flatten(3);
}

at::Tensor unpatchified(const at::Tensor& x, bool channels_last) {
  const at::Tensor ordered = channels_last ? x.unflatten(3, {2, 2, -1}).permute({0, 1, 3, 2, 4, 5})
                                           : x.unflatten(3, {-1, 2, 2}).permute({0, 1, 4, 2, 5, 3});
  return ordered.clone(at::MemoryFormat::Contiguous).flatten(3, 4).flatten(1, 2);
}

at::Tensor averaged_down(const at::Tensor& x, int side, int frames, int64_t channels) {
  const at::Tensor patches = (side == 2 ? patchified(x, false) : x).unflatten(3, {x.size(3), -1});
  // A frame of zeros comes before the picture.
  const at::Tensor both = at::constant_pad_nd(patches, {(frames - 1) * patches.size(4), 0});
  return both.flatten(3).unflatten(3, {channels, -1}).mean(4);
}

at::Tensor repeated_up(const at::Tensor& x, int frames, int64_t channels) {
  // The repeated channels are in the order (channel, frame, y, x), and only the last frame is kept.
  const int64_t places = channels * frames * 4;
  const at::Tensor sources = at::arange(places, x.options().dtype(at::kLong))
                                 .div(places / x.size(3), "floor")
                                 .view({channels, frames, 4})
                                 .select(1, -1);
  return unpatchified(x.index_select(3, sources.t().flatten()), true);
}

}  // namespace overpaint
