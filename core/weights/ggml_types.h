#pragma once

#include <c10/core/ScalarType.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "weights/block_formats.h"

namespace overpaint {

/// An element type of GGUF: a block format, or else a plain type of number.
struct GgmlType {
  uint32_t id;
  std::variant<BlockFormat, c10::ScalarType> storage;

  const BlockFormat* format() const { return std::get_if<BlockFormat>(&storage); }
  std::string name() const;
  /// How many values a block has; 1 for a plain type.
  int64_t block_values() const;
  int64_t bytes(int64_t values) const;
};

/// Both return null for a type that Overpaint does not read.
const GgmlType* find_ggml_type(uint32_t id);
const GgmlType* find_ggml_type(std::string_view name);

/// The name of any type, such as "IQ4_XS", or else its number.
std::string ggml_type_name(uint32_t id);

}  // namespace overpaint
