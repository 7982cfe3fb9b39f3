#include "weights/comfy_formats.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <bit>

#include "base/config.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/strings.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

[[noreturn]] void refuse_format(const WeightSource& source, const std::string& format) {
  throw InputError(
      "The file ", source.origin, " is quantised as ", format,
      ", which Overpaint does not read: use the model's GGUF, int8, fp8 or bf16 file.");
}

/// Other programs' formats have no marker but the names of their tensors.
void refuse_other_programs(const WeightSource& source) {
  for (const auto& [name, tensor] : source.tensors) {
    if (contains(name, ".quant_state.bitsandbytes")) refuse_format(source, "bitsandbytes");
    if (name.ends_with(".wscales")) refuse_format(source, "Nunchaku");
    if (name.ends_with(".svd_up")) refuse_format(source, "SDNQ");
  }
}

/// Each layer's format, by the name of the layer's weight.
std::map<std::string, Config> layer_formats(const WeightSource& source) {
  constexpr int64_t kMaxFormatBytes = 4096;
  std::map<std::string, Config> formats;
  if (const std::string text = source.note("_quantization_metadata"); !text.empty()) {
    const Config layers = Config::parse(text, source.origin)["layers"];
    for (const std::string& layer :
         layers.is_object() ? layers.keys() : std::vector<std::string>()) {
      // The metadata may name a layer without the prefix that its tensors have.
      const std::string name = layer + ".weight";
      formats.emplace(source.has(name) ? name : "model.diffusion_model." + name, layers[layer]);
    }
  }
  for (const auto& [marker, tensor] : source.tensors) {
    std::string layer = marker;
    if (!remove_suffix(layer, ".comfy_quant") || tensor.elements() > kMaxFormatBytes) continue;
    const at::Tensor bytes = tensor.read().to(at::kByte);
    const std::string_view text(static_cast<const char*>(bytes.const_data_ptr()), bytes.numel());
    if (text.starts_with('{'))
      formats.insert_or_assign(layer + ".weight",
                               Config::parse(text, str(marker, " in ", source.origin)));
  }
  return formats;
}

StoredTensor& quantised_matrix(WeightSource& source, const std::string& name, const char* type) {
  source.size(name, 0);
  source.size(name, 1);
  StoredTensor& weight = source.tensors.at(name);
  if (weight.shape.size() != 2 || weight.type != type)
    throw InputError("The tensor ", name, " in ", source.origin, " is no matrix of ", type,
                     ", as its format says.");
  return weight;
}

/// ConvRot has multiplied each group of a row by a Hadamard matrix, which is its own inverse.
void undo_rotation(WeightSource& source, const std::string& name, const Config& group_size) {
  StoredTensor& weight = quantised_matrix(source, name, "I8");
  const int group = group_size.integer(256, 4, 4096);
  const auto bits = static_cast<unsigned>(group);
  if (!std::has_single_bit(bits) || std::countr_zero(bits) % 2 != 0 || weight.shape[1] % group != 0)
    group_size.reject(str("must be a power of 4 that divides the rows of ", name));
  const StoredTensor stored = weight;
  weight.read_by_rows([stored, group](int64_t first, int64_t count) {
    const at::Tensor smallest = at::eye(4).flip(0).neg().add(0.5);
    at::Tensor hadamard = smallest;
    while (hadamard.size(0) < group) hadamard = hadamard.kron(smallest);
    return stored.rows(first, count).read().reshape({-1, group}).mm(hadamard).view({count, -1});
  });
  if (!stored.read.quantised || group > kMaxBlockValues) return;
  const auto rotated = std::make_shared<QuantisedMatrix>(*stored.read.quantised);
  rotated->layout.rotation = group;
  weight.read.quantised = rotated;
}

/// nvfp4's scales as [row][group]. cuBLAS keeps them in tiles of 128 rows by 4, with each 32 rows
/// interleaved.
at::Tensor scales_by_row(const StoredTensor& scales, int64_t rows, int64_t groups) {
  at::Tensor values = scales.read();
  if (scales.type == "U8") values = values.to(at::kByte).view(at::kFloat8_e4m3fn).to(at::kFloat);
  const int64_t row_tiles = divide_up(rows, 128);
  return values.reshape({row_tiles, -1, 32, 4, 4})
      .permute({0, 3, 2, 1, 4})
      .reshape({128 * row_tiles, -1})
      .narrow(0, 0, rows)
      .narrow(1, 0, groups);
}

/// Each byte has two 4-bit floats. Each 16 of those share an fp8 scale, and the matrix has another.
void decode_nvfp4(WeightSource& source, const std::string& name) {
  StoredTensor& weight = quantised_matrix(source, name, "U8");
  const int64_t groups = weight.shape[1] / 8;
  const int64_t rows = weight.shape[0];
  const std::string scale_name = name + "_scale";
  const auto has_size = [&](const std::string& tensor, int64_t elements) {
    return source.has(tensor) && source.tensors.at(tensor).elements() == elements;
  };
  if (weight.shape[1] % 8 != 0 ||
      !has_size(scale_name, round_up(rows, 128) * round_up(groups, 4)) ||
      !has_size(scale_name + "_2", 1))
    throw InputError("The nvfp4 tensor ", name, " in ", source.origin,
                     " lacks scales that fit it.");
  const StoredTensor scales = std::move(source.tensors.extract(scale_name).mapped());
  const StoredTensor whole_scale = std::move(source.tensors.extract(scale_name + "_2").mapped());
  const StoredTensor stored = weight;
  weight.read_by_rows([=](int64_t first, int64_t count) {
    const at::Tensor magnitudes = at::tensor({0.F, 0.5F, 1.F, 1.5F, 2.F, 3.F, 4.F, 6.F});
    const at::Tensor levels = at::cat({magnitudes, magnitudes.neg()});
    const at::Tensor pairs = at::stack({levels.repeat_interleave(16), levels.repeat({16})}, 1);
    const at::Tensor factors = scales_by_row(scales, rows, groups)
                                   .narrow(0, first, count)
                                   .mul(whole_scale.read().reshape({}));
    const at::Tensor bytes = stored.rows(first, count).read().flatten().to(at::kInt);
    return pairs.index_select(0, bytes)
        .view({count, groups, 16})
        .mul_(factors.unsqueeze(2))
        .view({count, -1});
  });
  weight.shape[1] *= 2;
  weight.type = "NVFP4";
  weight.version += scales.version + whole_scale.version;

  const auto matrix =
      QuantisedMatrix::of_blocks(BlockFormat::Nvfp4, rows, weight.shape[1], stored.read.mapped);
  if (!matrix || !stored.read.mapped || (scales.type != "U8" && scales.type != "F8_E4M3")) return;
  matrix->fp8_scales = [=] {
    return scales_by_row(scales, rows, groups).contiguous().to(at::kFloat8_e4m3fn).view(at::kByte);
  };
  matrix->scales = [=] { return whole_scale.read().reshape({1, 1}).repeat({rows, 1}); };
  matrix->layout.scale_run = weight.shape[1];
  weight.read.quantised = matrix;
}

}  // namespace

void decode_comfy_formats(WeightSource& source) {
  refuse_other_programs(source);
  for (const auto& [name, settings] : layer_formats(source)) {
    const std::string format = settings["format"].text("");
    const Config rotation = settings["convrot"].is_set() ? settings : settings["params"];
    if (contains(format, "mxfp") || contains(format, "w4a") || contains(format, "w6a"))
      refuse_format(source, format);
    if (format == "nvfp4") decode_nvfp4(source, name);
    if (rotation["convrot"].flag(false)) undo_rotation(source, name, rotation["convrot_groupsize"]);
  }
  source.metadata.erase("_quantization_metadata");
}

}  // namespace overpaint
