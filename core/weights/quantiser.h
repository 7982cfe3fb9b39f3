#pragma once

#include <array>
#include <span>
#include <string>

#include "weights/block_formats.h"

namespace overpaint {

/// The formats that can be written, from the largest to the smallest.
inline constexpr std::array kQuantiserFormats{
    BlockFormat::Q80, BlockFormat::Q6K, BlockFormat::Q51, BlockFormat::Q5K, BlockFormat::Q50,
    BlockFormat::Q41, BlockFormat::Q4K, BlockFormat::Q40, BlockFormat::Q3K, BlockFormat::Q2K};

/// Rounds finite fp32 values to whole blocks of one of those formats, on all threads. Each group's
/// scale is searched for the least squared error.
std::string quantise(std::span<const float> values, BlockFormat format);

}  // namespace overpaint
