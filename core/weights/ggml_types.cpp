#include "weights/ggml_types.h"

#include <algorithm>
#include <array>
#include <map>

#include "weights/element_types.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

constexpr std::array kGgmlTypes = std::to_array<GgmlType>({{0, c10::kFloat},
                                                           {1, c10::kHalf},
                                                           {2, BlockFormat::Q40},
                                                           {3, BlockFormat::Q41},
                                                           {6, BlockFormat::Q50},
                                                           {7, BlockFormat::Q51},
                                                           {8, BlockFormat::Q80},
                                                           {10, BlockFormat::Q2K},
                                                           {11, BlockFormat::Q3K},
                                                           {12, BlockFormat::Q4K},
                                                           {13, BlockFormat::Q5K},
                                                           {14, BlockFormat::Q6K},
                                                           {26, c10::kInt},
                                                           {27, c10::kLong},
                                                           {30, c10::kBFloat16}});

}  // namespace

std::string GgmlType::name() const {
  if (format()) return std::string(name_of(*format()));
  return std::string(
      std::ranges::find(kElementTypes, std::get<c10::ScalarType>(storage), &ElementType::type)
          ->safetensors_name);
}

int64_t GgmlType::block_values() const { return format() ? overpaint::block_values(*format()) : 1; }

int64_t GgmlType::bytes(int64_t values) const {
  if (format()) return block_bytes(*format(), values);
  return values * static_cast<int64_t>(c10::elementSize(std::get<c10::ScalarType>(storage)));
}

const GgmlType* find_ggml_type(std::string_view name) {
  const auto* found = std::ranges::find(kGgmlTypes, name, &GgmlType::name);
  return found == kGgmlTypes.end() ? nullptr : found;
}

const GgmlType* find_ggml_type(uint32_t id) {
  const auto* found = std::ranges::find(kGgmlTypes, id, &GgmlType::id);
  return found == kGgmlTypes.end() ? nullptr : found;
}

std::string ggml_type_name(uint32_t id) {
  static const std::map<uint32_t, const char*> unsupported{
      {9, "Q8_1"},   {15, "Q8_K"},   {16, "IQ2_XXS"}, {17, "IQ2_XS"}, {18, "IQ3_XXS"},
      {19, "IQ1_S"}, {20, "IQ4_NL"}, {21, "IQ3_S"},   {22, "IQ2_S"},  {23, "IQ4_XS"},
      {24, "I8"},    {25, "I16"},    {28, "F64"},     {29, "IQ1_M"},  {34, "TQ1_0"},
      {35, "TQ2_0"}, {39, "MXFP4"},  {40, "NVFP4"},   {41, "Q1_0"}};
  if (const GgmlType* type = find_ggml_type(id)) return type->name();
  return unsupported.contains(id) ? unsupported.at(id) : std::to_string(id);
}

}  // namespace overpaint
