#include "weights/ggml_types.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

namespace overpaint {
namespace {

template <class T>
float value_at(const uint8_t* bytes) {
  std::array<uint8_t, sizeof(T)> copy{};
  std::copy_n(bytes, sizeof(T), copy.begin());
  return static_cast<float>(std::bit_cast<T>(copy));
}

float half_at(const uint8_t* bytes) { return value_at<c10::Half>(bytes); }

/// Unpacks a field of `Bits` bits. The lowest bits of `Run` bytes hold the first `Run` fields,
/// their next bits the next ones, and so on.
template <int Bits, int Run>
int field(const uint8_t* bytes, int index) {
  constexpr int kPerByte = 8 / Bits;
  return (bytes[index / (Run * kPerByte) * Run + index % Run] >> (index / Run % kPerByte * Bits)) &
         ((1 << Bits) - 1);
}

template <class T>
void decode_plain(const uint8_t* block, float* values) {
  *values = value_at<T>(block);
}

void decode_q8_0(const uint8_t* block, float* values) {
  const float scale = half_at(block);
  for (int index = 0; index < 32; ++index)
    values[index] = scale * value_at<int8_t>(block + 2 + index);
}

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps a minimum, perhaps the fifth bits, and the nibbles.
template <int Bits, bool HasMinimum>
void decode_small_block(const uint8_t* block, float* values) {
  const uint8_t* fifth_bits = block + (HasMinimum ? 4 : 2);
  const uint8_t* nibbles = fifth_bits + (Bits == 5 ? 4 : 0);
  const float scale = half_at(block);
  const float minimum = half_at(block + 2);
  for (int index = 0; index < 32; ++index) {
    int level = field<4, 16>(nibbles, index);
    if (Bits == 5) level |= field<1, 1>(fifth_bits, index) << 4;
    values[index] = HasMinimum ? scale * static_cast<float>(level) + minimum
                               : scale * static_cast<float>(level - (1 << (Bits - 1)));
  }
}

/// Sixteen pairs of a 4-bit scale and minimum, the levels, and then the scales of both.
void decode_q2_k(const uint8_t* block, float* values) {
  for (int group = 0; group < 16; ++group) {
    const float scale = half_at(block + 80) * static_cast<float>(block[group] & 15);
    const float minimum = half_at(block + 82) * static_cast<float>(block[group] >> 4);
    for (int index = 16 * group; index < 16 * (group + 1); ++index)
      values[index] = scale * static_cast<float>(field<2, 32>(block + 16, index)) - minimum;
  }
}

/// The levels' third bits, their lower bits, sixteen 6-bit scales, and the scale of those.
void decode_q3_k(const uint8_t* block, float* values) {
  for (int group = 0; group < 16; ++group) {
    const int own = (field<4, 8>(block + 96, group) | field<2, 4>(block + 104, group) << 4) - 32;
    const float scale = half_at(block + 108) * static_cast<float>(own);
    for (int index = 16 * group; index < 16 * (group + 1); ++index)
      values[index] =
          scale * static_cast<float>(
                      (field<2, 32>(block + 32, index) | field<1, 32>(block, index) << 2) - 4);
  }
}

/// Q4_K and Q5_K: two scales, eight pairs of a 6-bit scale and minimum, perhaps the fifth bits, and
/// the nibbles.
template <int Bits>
void decode_q4_or_q5_k(const uint8_t* block, float* values) {
  const uint8_t* packed = block + 4;
  const uint8_t* nibbles = block + (Bits == 5 ? 48 : 16);
  for (int group = 0; group < 8; ++group) {
    // The last four pairs keep their top bits above the first four.
    const auto six_bits = [&](int half) {
      const int first = packed[4 * half + group % 4];
      return static_cast<float>(
          group < 4 ? first & 63 : ((packed[4 + group] >> (4 * half)) & 15) | (first >> 6) << 4);
    };
    const float scale = half_at(block) * six_bits(0);
    const float minimum = half_at(block + 2) * six_bits(1);
    for (int index = 32 * group; index < 32 * (group + 1); ++index) {
      int level = field<4, 32>(nibbles, index);
      if (Bits == 5) level |= field<1, 32>(block + 16, index) << 4;
      values[index] = scale * static_cast<float>(level) - minimum;
    }
  }
}

/// The nibbles, the top bits, sixteen 8-bit scales, and the scale of those.
void decode_q6_k(const uint8_t* block, float* values) {
  for (int group = 0; group < 16; ++group) {
    const float scale = half_at(block + 208) * value_at<int8_t>(block + 192 + group);
    for (int index = 16 * group; index < 16 * (group + 1); ++index)
      values[index] =
          scale * static_cast<float>(
                      (field<4, 64>(block, index) | field<2, 32>(block + 128, index) << 4) - 32);
  }
}

constexpr std::array kGgmlTypes =
    std::to_array<GgmlType>({{0, "F32", 1, 4, decode_plain<float>},
                             {1, "F16", 1, 2, decode_plain<c10::Half>},
                             {2, "Q4_0", 32, 18, decode_small_block<4, false>},
                             {3, "Q4_1", 32, 20, decode_small_block<4, true>},
                             {6, "Q5_0", 32, 22, decode_small_block<5, false>},
                             {7, "Q5_1", 32, 24, decode_small_block<5, true>},
                             {8, "Q8_0", 32, 34, decode_q8_0},
                             {10, "Q2_K", 256, 84, decode_q2_k},
                             {11, "Q3_K", 256, 110, decode_q3_k},
                             {12, "Q4_K", 256, 144, decode_q4_or_q5_k<4>},
                             {13, "Q5_K", 256, 176, decode_q4_or_q5_k<5>},
                             {14, "Q6_K", 256, 210, decode_q6_k},
                             {26, "I32", 1, 4, decode_plain<int32_t>},
                             {27, "I64", 1, 8, decode_plain<int64_t>},
                             {30, "BF16", 1, 2, decode_plain<c10::BFloat16>}});

}  // namespace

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
  if (const GgmlType* type = find_ggml_type(id)) return std::string(type->name);
  return unsupported.contains(id) ? unsupported.at(id) : std::to_string(id);
}

}  // namespace overpaint
