#pragma once

#include <c10/core/ScalarType.h>

#include <array>
#include <string_view>

namespace overpaint {

/// A tensor dtype, with its names in safetensors and PyTorch files.
struct ElementType {
  c10::ScalarType type;
  std::string_view safetensors_name;
  /// The storage class in a pickle, or the dtype's name for a type without a storage class.
  std::string_view torch_name;
};

constexpr std::array<ElementType, 12> kElementTypes{{
    {c10::kDouble, "F64", "DoubleStorage"},
    {c10::kFloat, "F32", "FloatStorage"},
    {c10::kHalf, "F16", "HalfStorage"},
    {c10::kBFloat16, "BF16", "BFloat16Storage"},
    {c10::kLong, "I64", "LongStorage"},
    {c10::kInt, "I32", "IntStorage"},
    {c10::kShort, "I16", "ShortStorage"},
    {c10::kChar, "I8", "CharStorage"},
    {c10::kByte, "U8", "ByteStorage"},
    {c10::kBool, "BOOL", "BoolStorage"},
    {c10::kFloat8_e5m2, "F8_E5M2", "float8_e5m2"},
    {c10::kFloat8_e4m3fn, "F8_E4M3", "float8_e4m3fn"},
}};

/// Looks a type up by either of its names. Returns null for an unknown name.
inline const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : kElementTypes) {
    if (type.safetensors_name == name || type.torch_name == name) return &type;
  }
  return nullptr;
}

}  // namespace overpaint
