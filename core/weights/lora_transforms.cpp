#include "weights/lora_transforms.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/einsum.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_inv.h>

namespace overpaint {
namespace {

using at::Tensor;

/// Early LyCORIS stored the rotation matrices ("oft_diag"), and later versions their parameters.
const char* oft_role(const LoraLayer& layer) {
  return layer.has("oft_blocks") ? "oft_blocks" : "oft_diag";
}

bool oft_fits(const LoraLayer& layer, int64_t outputs) {
  const Sizes& shape = layer.parts.at(oft_role(layer)).shape;
  if (shape.size() != 3 && shape.size() != 4) return false;
  const int64_t side = shape.back();
  if (shape[shape.size() - 2] != side || shape[shape.size() - 3] * side != outputs) return false;
  if (layer.has("rescale") && layer.parts.at("rescale").elements() != outputs) return false;
  if (shape.size() == 3) return true;
  // Each stage of BOFT mixes rows that are twice as far apart as the stage before.
  const int64_t stages = shape[0];
  return side % 2 == 0 && stages >= 1 && stages <= 20 && outputs % (side << (stages - 1)) == 0;
}

/// Returns the Cayley transform of each block. In OFT, alpha limits how far the blocks may rotate.
Tensor oft_rotations(const LoraLayer& layer, int64_t outputs) {
  Tensor blocks = layer.parts.at(oft_role(layer)).read();
  if (!layer.has("oft_blocks")) return blocks;
  const Tensor skew = blocks.sub(blocks.mT());
  const double bound = layer.number("alpha").value_or(0) * static_cast<double>(outputs);
  const auto norm = skew.norm().item<double>();
  if (bound > 0 && norm > bound) skew.mul_(bound / norm);
  const Tensor identity = at::eye(blocks.size(-1));
  return identity.add(skew).matmul(at::linalg_inv(identity.sub(skew)));
}

Tensor with_oft(const Tensor& weight, const LoraLayer& layer) {
  const int64_t outputs = weight.size(0);
  const Tensor rotations = oft_rotations(layer, outputs);
  const int64_t side = rotations.size(-1);
  Tensor rows = weight.reshape({outputs, -1});
  const int64_t columns = rows.size(1);
  if (rotations.dim() == 3) {
    rows = rotations.mT().matmul(rows.reshape({-1, side, columns}));
  } else {
    for (int64_t stage = 0; stage < rotations.size(0); ++stage) {
      const int64_t distance = (side / 2) << stage;
      rows = rows.reshape({-1, 2, distance, columns}).transpose(1, 2);
      rows = rotations[stage].matmul(rows.reshape({-1, side, columns}));
      rows = rows.reshape({-1, distance, 2, columns}).transpose(1, 2);
    }
  }
  rows = rows.reshape({outputs, columns});
  if (layer.has("rescale")) rows = rows.mul(layer.parts.at("rescale").read().reshape({-1, 1}));
  return rows.reshape(weight.sizes());
}

/// GLoRA adds W A + B to a weight W. These are the roles of the low-rank factors of A and B.
struct GloraRoles {
  const char* a_up;
  const char* a_down;
  const char* b_up;
  const char* b_down;
};

/// LyCORIS has numbered the factors in both orders. Returns the order that fits the weight, if any.
std::optional<GloraRoles> glora_roles(const LoraLayer& layer, const Sizes& weight) {
  const auto has_shape = [&](const char* role, int64_t rows, int64_t columns) {
    if (!layer.has(role) || layer.parts.at(role).shape.empty()) return false;
    const StoredTensor& part = layer.parts.at(role);
    return part.shape[0] == rows && rows > 0 && part.elements() / rows == columns;
  };
  const int64_t columns = c10::multiply_integers(weight) / weight[0];
  for (const GloraRoles& roles : {GloraRoles{"a1", "a2", "b1", "b2"}, {"a2", "a1", "b2", "b1"}}) {
    if (!layer.has(roles.a_down) || layer.parts.at(roles.a_down).shape.empty()) continue;
    const int64_t rank = layer.parts.at(roles.a_down).shape[0];
    if (has_shape(roles.a_up, weight[1], rank) && has_shape(roles.a_down, rank, weight[1]) &&
        has_shape(roles.b_up, weight[0], rank) && has_shape(roles.b_down, rank, columns)) {
      return roles;
    }
  }
  return std::nullopt;
}

Tensor with_glora(const Tensor& weight, const LoraLayer& layer) {
  const GloraRoles roles = glora_roles(layer, weight.sizes().vec()).value();
  const Tensor a_down = layer.matrix(roles.a_down);
  const Tensor kernels = weight.reshape({weight.size(0), weight.size(1), -1});
  const Tensor a_change = at::einsum("oik,ir,rj->ojk", {kernels, layer.matrix(roles.a_up), a_down});
  const Tensor b_change = layer.matrix(roles.b_up).mm(layer.matrix(roles.b_down));
  const auto rank = static_cast<double>(a_down.size(0));
  return weight.add(a_change.reshape(weight.sizes()).add(b_change.reshape(weight.sizes())),
                    layer.number("alpha").value_or(rank) / rank);
}

/// IA3 scales each input of the layer, or each output.
size_t ia3_axis(const LoraLayer& layer) { return layer.number("on_input") == 0 ? 0 : 1; }

Tensor with_ia3(const Tensor& weight, const LoraLayer& layer) {
  Sizes shape(weight.dim(), 1);
  shape[ia3_axis(layer)] = -1;
  return weight.mul(layer.parts.at("ia3").read().reshape(shape).add(1));
}

}  // namespace

bool is_transform(const LoraLayer& layer) {
  return layer.has(oft_role(layer)) || layer.has("a1") || layer.has("ia3");
}

bool transform_fits(const LoraLayer& layer, const Sizes& weight) {
  if (weight.size() < 2) return false;
  if (layer.has("a1")) return glora_roles(layer, weight).has_value();
  if (layer.has("ia3")) return layer.parts.at("ia3").elements() == weight[ia3_axis(layer)];
  return oft_fits(layer, weight[0]);
}

Tensor transformed(const Tensor& weight, const LoraLayer& layer) {
  if (layer.has("a1")) return with_glora(weight, layer);
  return layer.has("ia3") ? with_ia3(weight, layer) : with_oft(weight, layer);
}

}  // namespace overpaint
