#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace overpaint {

/// An element type of GGUF. Its values are stored in blocks, which for a plain type hold one each.
struct GgmlType {
  uint32_t id;
  std::string_view name;
  int64_t block_values;
  int64_t block_bytes;
  void (*decode_block)(const uint8_t* block, float* values);
};

/// Returns null for a type that Overpaint does not read.
const GgmlType* find_ggml_type(uint32_t id);
/// The name of any type, such as "IQ4_XS", or else its number.
std::string ggml_type_name(uint32_t id);

}  // namespace overpaint
