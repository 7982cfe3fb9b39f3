#include "weights/gguf_writer.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/errors.h"
#include "base/numbers.h"
#include "weights/quantised.h"
#include "weights/quantiser.h"

namespace overpaint {
namespace {

constexpr int64_t kGgufAlignment = 32;

bool has_any(const std::string& name, std::initializer_list<const char*> fragments) {
  return std::ranges::any_of(fragments,
                             [&](const char* fragment) { return contains(name, fragment); });
}

/// For rows that are no multiple of 256, a format of small blocks that is no coarser.
BlockFormat with_small_blocks(BlockFormat format) {
  if (format == BlockFormat::Q6K) return BlockFormat::Q80;
  if (format == BlockFormat::Q5K) return BlockFormat::Q51;
  return format == BlockFormat::Q4K ? BlockFormat::Q50 : BlockFormat::Q40;
}

template <class Number>
void put_number(std::string& header, Number number) {
  header.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put_text(std::string& header, const std::string& text) {
  put_number<uint64_t>(header, text.size());
  header += text;
}

std::string gguf_header(const WeightSource& source, BlockFormat wanted) {
  constexpr uint32_t kVersion = 3;
  constexpr uint32_t kTextType = 8;
  std::string header = "GGUF";
  put_number(header, kVersion);
  put_number<uint64_t>(header, source.tensors.size());
  // The hash that a safetensors file states of itself would no longer be true.
  std::map<std::string, std::string> metadata = source.metadata;
  std::erase_if(metadata, [](const auto& entry) {
    return has_any(entry.first, {"hash", "general.alignment"});
  });
  put_number<uint64_t>(header, metadata.size());
  for (const auto& [key, text] : metadata) {
    put_text(header, key);
    put_number(header, kTextType);
    put_text(header, text);
  }
  for (int64_t offset = 0; const auto& [name, tensor] : source.tensors) {
    const GgmlType& type = saved_ggml_type(name, tensor, wanted);
    put_text(header, name);
    put_number(header, static_cast<uint32_t>(tensor.shape.size()));
    for (const int64_t size : tensor.shape | std::views::reverse) put_number(header, size);
    put_number(header, type.id);
    put_number(header, offset);
    offset += round_up(type.bytes(tensor.elements()), kGgufAlignment);
  }
  return header;
}

/// A large tensor is read in ranges of rows, so that it is never in memory as a whole.
std::vector<StoredTensor> in_ranges(const StoredTensor& tensor) {
  constexpr int64_t kRangeValues = kMebibyte;
  if (!tensor.read.rows || tensor.elements() <= kRangeValues) return {tensor};
  const int64_t rows = divide_up(kRangeValues, tensor.elements() / tensor.shape[0]);
  std::vector<StoredTensor> ranges;
  for (int64_t first = 0; first < tensor.shape[0]; first += rows)
    ranges.push_back(tensor.rows(first, std::min(rows, tensor.shape[0] - first)));
  return ranges;
}

}  // namespace

std::optional<BlockFormat> quantised_format(const std::string& name, const Sizes& shape,
                                            BlockFormat wanted) {
  const bool is_vae = name.starts_with("vae.") || name.starts_with("first_stage_model.");
  // SD 1's transformer blocks project with 1x1 convolutions, which GGUF cannot store in blocks.
  if (shape.size() != 2 || shape[0] < kMinRowValues || shape[1] % kMinRowValues != 0 ||
      !name.ends_with("weight") || is_vae)
    return std::nullopt;
  if (has_any(name, {"embed_tokens.", "token_embd.", "lm_head."}) || name == "output.weight")
    return BlockFormat::Q80;
  // The layers before and after the blocks stay wide, as do those that turn the timestep into
  // modulations.
  if (!has_any(name, {"block", "layers.", "refiner.", "blk."}) ||
      has_any(name, {"modulation", "mod.", "emb_", "embedding", "embedder.", "norm"}))
    return std::nullopt;
  // CLIP is small, and bears rounding badly.
  if (has_any(name, {"text_model.", "cond_stage_model.", "conditioner."}) ||
      name.starts_with("encoder.layers."))
    return BlockFormat::Q80;
  return shape[1] % block_values(wanted) == 0 ? wanted : with_small_blocks(wanted);
}

const GgmlType& saved_ggml_type(const std::string& name, const StoredTensor& tensor,
                                BlockFormat wanted) {
  if (const auto format = quantised_format(name, tensor.shape, wanted))
    return *find_ggml_type(name_of(*format));
  if (tensor.type == "F16" || tensor.type == "BF16") return *find_ggml_type(tensor.type);
  return *find_ggml_type(tensor.type.starts_with("F8") ? "BF16" : "F32");
}

void save_gguf(const fs::path& path, const WeightSource& source, BlockFormat wanted,
               const std::function<void(int64_t)>& progress) {
  write_file(path, [&](const ByteSink& write) {
    const auto pad = [&](int64_t bytes) {
      write(std::string(round_up(bytes, kGgufAlignment) - bytes, '\0'));
    };
    const std::string header = gguf_header(source, wanted);
    write(header);
    pad(std::ssize(header));
    for (int64_t done = 0; const auto& [name, tensor] : source.tensors) {
      const GgmlType& type = saved_ggml_type(name, tensor, wanted);
      for (const StoredTensor& range : in_ranges(tensor)) {
        const at::Tensor values = range.read().contiguous();
        if (!type.format()) {
          const at::Tensor stored = values.to(std::get<c10::ScalarType>(type.storage));
          write({static_cast<const char*>(stored.const_data_ptr()), stored.nbytes()});
        } else if (std::isfinite(values.sum().item<float>())) {
          write(quantise({values.const_data_ptr<float>(), static_cast<size_t>(values.numel())},
                         *type.format()));
        } else {
          throw InputError("The tensor ", name, " in ", source.origin,
                           " has values that are not finite, so it is probably damaged.");
        }
        progress(done += values.numel());
      }
      pad(type.bytes(tensor.elements()));
    }
  });
}

}  // namespace overpaint
