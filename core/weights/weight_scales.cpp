#include "weights/weight_scales.h"

#include <ATen/core/Tensor.h>

#include <array>
#include <bit>

#include "base/errors.h"
#include "base/numbers.h"
#include "weights/comfy_formats.h"

namespace overpaint {
namespace {

bool holds_integers(const StoredTensor& tensor) {
  return tensor.type == "I8" || tensor.type == "U8";
}

/// Returns the name of the weight that the tensor `name` scales, or "" if that is not a scale.
std::string weight_scaled_by(const WeightSource& source, std::string name) {
  if (remove_suffix(name, ".scale_weight")) return name + ".weight";
  if (name.ends_with("weight_scale") || name.ends_with("weight_scale_inv")) {
    return name.substr(0, name.rfind("_scale"));
  }
  // Other networks have parameters called "scale" too, so this counts only for an 8-bit weight.
  if (!remove_suffix(name, ".scale") || !source.has(name + ".weight")) return "";
  const StoredTensor& weight = source.tensors.at(name + ".weight");
  return holds_integers(weight) || weight.type.starts_with("F8") ? name + ".weight" : "";
}

/// Activation scales and format markers matter only to kernels that multiply in 8 bits.
bool is_for_fp8_kernels(const std::string& name) {
  return name.ends_with(".scale_input") || name.ends_with(".input_scale") ||
         name.ends_with(".comfy_quant") || name.ends_with("scaled_fp8");
}

/// Returns how many rows and columns of the weight, taken as a matrix, share each scale value.
/// Returns nullopt if the scale's shape does not fit the weight.
std::optional<std::array<int64_t, 2>> scale_block_size(const StoredTensor& weight,
                                                       const StoredTensor& scale) {
  if (weight.shape.empty() || weight.elements() == 0 || scale.elements() == 0) return std::nullopt;
  const std::array matrix{weight.shape[0], weight.elements() / weight.shape[0]};
  const int64_t scale_rows = scale.shape.empty() ? 1 : scale.shape[0];
  const std::array counts{scale_rows, scale.elements() / scale_rows};
  if (scale.shape.size() == 1 && scale_rows != 1 && scale_rows != matrix[0]) return std::nullopt;
  std::array<int64_t, 2> block{};
  for (size_t axis = 0; axis < 2; ++axis) {
    // Prefer a block side that is a power of two, even if the last block is then partial.
    const int64_t least = divide_up(matrix[axis], counts[axis]);
    block[axis] = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
    if (divide_up(matrix[axis], block[axis]) == counts[axis]) continue;
    if (least * counts[axis] != matrix[axis]) return std::nullopt;
    block[axis] = least;
  }
  return block;
}

[[noreturn]] void refuse_quantised(const WeightSource& source, const std::string& name) {
  throw InputError("The tensor ", name, " in ", source.origin,
                   " is quantised in a way that Overpaint does not read: use the model's fp8, ",
                   "fp16 or bf16 file.");
}

void multiply(WeightSource& source, const std::string& name, const StoredTensor& scale) {
  StoredTensor& weight = source.tensors.at(name);
  const auto block = scale_block_size(weight, scale);
  const std::string layer = name.substr(0, name.size() - std::string_view("weight").size());
  if (!block || weight.type == "U8" || holds_integers(scale) || source.has(name + "_zero_point") ||
      source.has(layer + "zero_point")) {
    refuse_quantised(source, name);
  }
  const auto read_rows = [stored = weight, scale, sides = *block](int64_t first, int64_t count) {
    const StoredTensor part = count == stored.shape[0] ? stored : stored.rows(first, count);
    const at::Tensor matrix = part.read().reshape({count, -1});
    at::Tensor factors = scale.read().reshape({divide_up(stored.shape[0], sides[0]), -1});
    if (factors.size(0) > 1)
      factors = factors.repeat_interleave(sides[0], 0).narrow(0, first, count);
    if (factors.size(1) > 1)
      factors = factors.repeat_interleave(sides[1], 1).narrow(1, 0, matrix.size(1));
    return matrix.mul(factors).reshape(part.shape);
  };
  const bool has_rows = static_cast<bool>(weight.read.rows);
  weight.read = [read_rows, count = weight.shape[0]] { return read_rows(0, count); };
  if (has_rows) weight.read.rows = read_rows;
  weight.version += scale.version;
  if (holds_integers(weight)) weight.type = "F32";
}

}  // namespace

void apply_weight_scales(WeightSource& source) {
  decode_comfy_formats(source);
  for (auto entry = source.tensors.begin(); entry != source.tensors.end();) {
    const std::string weight = weight_scaled_by(source, entry->first);
    const bool is_scale = !weight.empty() && source.has(weight);
    if (is_scale) multiply(source, weight, entry->second);
    const bool is_consumed = is_scale || is_for_fp8_kernels(entry->first);
    entry = is_consumed ? source.tensors.erase(entry) : std::next(entry);
  }
}

void refuse_unscaled_integers(const WeightSource& source, const std::vector<Weight>& weights) {
  for (const Weight& weight : weights) {
    if (source.has(weight.name) && holds_integers(source.tensors.at(weight.name))) {
      refuse_quantised(source, weight.name);
    }
  }
}

}  // namespace overpaint
