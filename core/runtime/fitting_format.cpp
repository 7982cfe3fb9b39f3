#include "runtime/fitting_format.h"

#include "weights/gguf_writer.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

int64_t bytes_in_memory(const WeightSource& weights, const Target& target,
                        std::optional<BlockFormat> to) {
  int64_t bytes = 0;
  for (const auto& [name, tensor] : weights.tensors) {
    if (const auto format = to ? quantised_format(name, tensor.shape, *to) : std::nullopt) {
      bytes += block_bytes(*format, tensor.elements());
    } else {
      bytes += tensor.read.quantised
                   ? stored_bytes(tensor)
                   : tensor.elements() * (target.precision == Precision::Fp32 ? 4 : 2);
    }
  }
  return bytes;
}

}  // namespace

int64_t room_for_weights(int64_t capacity) {
  return capacity - std::min(kWorkingBytes, capacity / 3);
}

std::optional<BlockFormat> fitting_format(const WeightSource& weights, const Target& target,
                                          int64_t room) {
  const int64_t now = bytes_in_memory(weights, target, {});
  if (now <= room) return std::nullopt;
  for (const BlockFormat format : {BlockFormat::Q80, BlockFormat::Q6K, BlockFormat::Q5K}) {
    if (bytes_in_memory(weights, target, format) <= room) return format;
  }
  const bool saves_a_tenth = 10 * bytes_in_memory(weights, target, BlockFormat::Q4K) < 9 * now;
  return saves_a_tenth ? std::optional(BlockFormat::Q4K) : std::nullopt;
}

}  // namespace overpaint
