#include "weights/lora_delta.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/einsum.h>

#include <set>

#include "weights/lora_transforms.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

using at::Tensor;
using Matrix = std::pair<int64_t, int64_t>;

/// The roles of the factors of a low-rank product. `core` is present in a Tucker decomposition.
/// `whole` is the role of a full matrix that a file may store instead of the factors.
struct Factors {
  std::string up;
  std::string down;
  std::string core = {};
  std::string whole = {};
};

/// LoHa multiplies its two products element by element, and LoKr takes their Kronecker product.
std::vector<Factors> factors_of(const LoraLayer& layer) {
  if (layer.has("hada_w1_a")) {
    return {{"hada_w1_a", "hada_w1_b", "hada_t1"}, {"hada_w2_a", "hada_w2_b", "hada_t2"}};
  }
  if (layer.has("lokr_w1") || layer.has("lokr_w1_a")) {
    return {{"lokr_w1_a", "lokr_w1_b", "", "lokr_w1"},
            {"lokr_w2_a", "lokr_w2_b", "lokr_t2", "lokr_w2"}};
  }
  return {{"up", "down", "mid", "diff"}};
}

/// LyCORIS stores the up factor of a Tucker product transposed, except in LoCon.
bool is_transposed(const LoraLayer& layer, const Factors& factors) {
  return layer.has(factors.core) && factors.core != "mid";
}

std::optional<Matrix> matrix_shape(const LoraLayer& layer, const std::string& role) {
  if (!layer.has(role)) return std::nullopt;
  const StoredTensor& part = layer.parts.at(role);
  if (part.shape.empty() || part.elements() == 0 || part.elements() >> 31 != 0) return std::nullopt;
  return Matrix(part.shape[0], part.elements() / part.shape[0]);
}

std::optional<Matrix> product_shape(const LoraLayer& layer, const Factors& factors) {
  if (layer.has(factors.whole)) return matrix_shape(layer, factors.whole);
  auto up = matrix_shape(layer, factors.up);
  const auto down = matrix_shape(layer, factors.down);
  if (!up || !down) return std::nullopt;
  if (is_transposed(layer, factors)) std::swap(up->first, up->second);
  const Matrix core = matrix_shape(layer, factors.core).value_or(Matrix(down->first, down->first));
  if (core.first != up->second || core.second % down->first != 0) return std::nullopt;
  const int64_t columns = down->second * (core.second / down->first);
  return columns >> 31 == 0 ? std::optional(Matrix(up->first, columns)) : std::nullopt;
}

Tensor product(const LoraLayer& layer, const Factors& factors) {
  if (layer.has(factors.whole)) return layer.matrix(factors.whole);
  const Tensor up = layer.matrix(factors.up);
  const Tensor down = layer.matrix(factors.down);
  if (!layer.has(factors.core)) {
    if (factors.up != "up" || !layer.rank_limit) return up.mm(down);
    const int64_t ranks = std::min(*layer.rank_limit, down.size(0));
    return up.narrow(1, 0, ranks).mm(down.narrow(0, 0, ranks));
  }
  const Tensor core = layer.matrix(factors.core).unflatten(1, {down.size(0), -1});
  return at::einsum("oi,ijw,jc->ocw", {is_transposed(layer, factors) ? up.t() : up, core, down})
      .flatten(1);
}

Tensor delta(const LoraLayer& layer) {
  const std::vector<Factors> factors = factors_of(layer);
  Tensor first = product(layer, factors[0]);
  if (factors.size() == 1) return first;
  const Tensor second = product(layer, factors[1]);
  return layer.has("hada_w1_a") ? first.mul_(second) : first.kron(second);
}

/// DoRA's magnitude vector. `stored` is null if the layer has none.
struct Magnitudes {
  const StoredTensor* stored = nullptr;
  /// 0 if there is a magnitude for each output channel, and 1 if for each input channel.
  size_t axis = 0;
};

Magnitudes magnitudes_of(const LoraLayer& layer) {
  if (layer.has("magnitude")) return {&layer.parts.at("magnitude"), 0};
  if (!layer.has("dora_scale")) return {};
  const StoredTensor& stored = layer.parts.at("dora_scale");
  return {&stored, stored.shape.size() > 1 && stored.shape[0] == 1 ? 1U : 0U};
}

}  // namespace

double delta_scale(const LoraLayer& layer) {
  if (const auto scale = layer.number("scale")) return *scale;
  const auto alpha = layer.has("alpha") ? layer.number("alpha") : layer.alpha;
  for (const Factors& factors : factors_of(layer)) {
    if (!alpha || layer.has(factors.whole) || !layer.has(factors.down)) continue;
    const auto rank = static_cast<double>(layer.parts.at(factors.down).shape[0]);
    return *alpha / (layer.rank_stabilised ? std::sqrt(rank) : rank);
  }
  // A LoKr of two full matrices has no rank of its own. LyCORIS does not scale it, but PEFT does.
  return layer.alpha && layer.rank ? *layer.alpha / *layer.rank : 1;
}

std::optional<Matrix> delta_shape(const LoraLayer& layer) {
  const std::vector<Factors> factors = factors_of(layer);
  const auto first = product_shape(layer, factors.front());
  const auto second = product_shape(layer, factors.back());
  if (!first || !second) return std::nullopt;
  if (factors.size() == 1 || layer.has("hada_w1_a")) return first == second ? first : std::nullopt;
  return Matrix(first->first * second->first, first->second * second->second);
}

bool delta_fits(const LoraLayer& layer, const Sizes& weight) {
  if (weight.empty() || weight[0] == 0) return false;
  for (const char* role : {"alpha", "scale", "on_input"}) {
    if (layer.has(role) && layer.parts.at(role).elements() != 1) return false;
  }
  if (layer.has("set_weight")) return same_shape(layer.parts.at("set_weight").shape, weight);
  if (is_transform(layer)) return transform_fits(layer, weight);
  if (const auto [stored, axis] = magnitudes_of(layer);
      stored && (weight.size() < 2 || stored->elements() != weight[axis])) {
    return false;
  }
  return delta_shape(layer) == Matrix(weight[0], c10::multiply_integers(weight) / weight[0]);
}

Tensor with_delta(const Tensor& weight, const LoraLayer& layer, double strength) {
  // ComfyUI replaces the weight outright, whatever the strength.
  if (layer.has("set_weight")) return layer.parts.at("set_weight").read().reshape(weight.sizes());
  if (is_transform(layer)) return weight.lerp(transformed(weight, layer), strength);
  const Tensor change = delta(layer).reshape(weight.sizes());
  const auto [stored, axis] = magnitudes_of(layer);
  if (!stored) return weight.add(change, strength * delta_scale(layer));
  // DoRA normalises the merged weight, and rescales it by the stored magnitudes.
  const Tensor sum =
      weight.add(change, delta_scale(layer)).view({weight.size(0), weight.size(1), -1});
  const Tensor lengths = sum.square().sum({axis == 0 ? 1 : 0, 2}, true).sqrt().add(0x1p-23);
  const Tensor full = sum.mul(stored->read().reshape(lengths.sizes()).div(lengths));
  return weight.lerp(full.view(weight.sizes()), strength);
}

bool can_merge_on_gpu(const LoraLayer& layer) { return !is_transform(layer); }

LoraLayer layer_on_gpu(LoraLayer layer, const Upload& upload) {
  for (auto& [role, part] : layer.parts) {
    // Reading a number back would wait for the GPU.
    if (role != "alpha" && role != "scale")
      part.read = [stored = part, upload] { return stored.read_on_gpu(upload); };
  }
  return layer;
}

std::optional<LoraLayer> rows_of(const LoraLayer& layer, int64_t first, int64_t count,
                                 int64_t total) {
  static const std::set<std::string> shared{"down", "alpha", "scale"};
  static const std::set<std::string> by_row{"up", "up_bias", "magnitude", "dora_scale"};
  LoraLayer part = layer;
  for (auto& [role, tensor] : part.parts) {
    if (shared.contains(role)) continue;
    if (!by_row.contains(role) || tensor.shape.empty() || tensor.shape[0] != total)
      return std::nullopt;
    tensor = tensor.rows(first, count);
  }
  return part;
}

std::shared_ptr<const QuantisedMatrix> with_side_branch(const StoredTensor& tensor,
                                                        const LoraLayer& layer, double strength) {
  static const std::set<std::string> plain_roles{"up",    "down",    "alpha",
                                                 "scale", "up_bias", "diff_b"};
  const bool is_plain = std::ranges::all_of(
      layer.parts, [](const auto& part) { return plain_roles.contains(part.first); });
  if (!tensor.read.quantised || !is_plain) return nullptr;
  const auto matrix = std::make_shared<QuantisedMatrix>(*tensor.read.quantised);
  if (matrix->changes.empty()) matrix->unchanged_version = tensor.version;
  const int64_t rank =
      std::min(layer.rank_limit.value_or(INT64_MAX), layer.parts.at("down").shape[0]);
  matrix->changes.push_back(
      {rank,
       [=] { return layer.matrix("up").narrow(1, 0, rank).mul(strength * delta_scale(layer)); },
       [=] { return layer.matrix("down").narrow(0, 0, rank); }});
  return matrix;
}

}  // namespace overpaint
