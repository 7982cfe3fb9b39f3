#include "weights/weight_scales.h"

#include <ATen/core/Tensor.h>

#include <array>
#include <bit>

#include "base/errors.h"
#include "base/numbers.h"
#include "weights/comfy_formats.h"
#include "weights/quantised.h"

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
  const StoredTensor stored = weight;

  const auto read_factors = [scale, sides = *block, rows = stored.shape[0]] {
    const at::Tensor factors = scale.read().reshape({divide_up(rows, sides[0]), -1});
    return factors.size(0) == 1 ? factors.expand({rows, -1})
                                : factors.repeat_interleave(sides[0], 0).narrow(0, 0, rows);
  };
  weight.read_by_rows([stored, read_factors, run = block->back()](int64_t first, int64_t count) {
    const StoredTensor part = count == stored.shape[0] ? stored : stored.rows(first, count);
    const at::Tensor matrix = part.read().reshape({count, -1});
    at::Tensor factors = read_factors().narrow(0, first, count);
    if (factors.size(1) > 1)
      factors = factors.repeat_interleave(run, 1).narrow(1, 0, matrix.size(1));
    return matrix.mul(factors).reshape(part.shape);
  });
  if (!stored.read.rows) weight.read.rows = nullptr;
  if (const auto& unscaled = stored.read.quantised;
      unscaled && !unscaled->scales && block->back() % kMinRowValues == 0) {
    const auto scaled = std::make_shared<QuantisedMatrix>(*unscaled);
    scaled->scales = [read_factors] { return read_factors().contiguous(); };
    scaled->layout.scale_run = std::min(block->back(), scaled->layout.columns);
    weight.read.quantised = scaled;
  }
  weight.version += scale.version;
  if (holds_integers(weight)) weight.type = "F32";
}

/// Lets kernels read a matrix of fp8 or int8 in place.
void mark_as_quantised(StoredTensor& tensor) {
  static const std::map<std::string, BlockFormat> formats{{"I8", BlockFormat::Int8},
                                                          {"F8_E4M3", BlockFormat::Fp8E4M3},
                                                          {"F8_E5M2", BlockFormat::Fp8E5M2}};
  if (!tensor.read.mapped || !formats.contains(tensor.type)) return;
  const int64_t rows = tensor.shape[0];
  tensor.read.quantised = QuantisedMatrix::of_blocks(formats.at(tensor.type), rows,
                                                     tensor.elements() / rows, tensor.read.mapped);
}

}  // namespace

void apply_weight_scales(WeightSource& source) {
  for (auto& [name, tensor] : source.tensors) mark_as_quantised(tensor);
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
