// Convolution as an implicit matrix product: input pixels are read in place, through pointers.
#pragma once

#include "backend/cpu/simd/epilogue.h"

namespace overpaint::cpu {
namespace {

/// The size of a chunk of weights. All rows of a block use one chunk before the next is fetched,
/// and two chunks fit in the second-level cache.
constexpr int64_t kCachedWords = int64_t{128} * 1024 / (kPanelWidth * 4);

/// T is the type of the values, and P that of the products.
template <class T, class P>
class ConvolutionBlock {
 public:
  ConvolutionBlock(const Convolution& conv, Range rows)
      : conv_(conv),
        first_row_(rows.begin),
        rows_(rows.end - rows.begin),
        tiles_((rows_ + kTileRows - 1) / kTileRows) {
    for (int64_t row = 0; row < tiles_ * kTileRows; ++row) {
      locate(row, rows.begin + std::min(row, rows_ - 1));
    }
  }

  template <int64_t Vectors>
  void compute_panel(int64_t panel) {
    const int64_t depth = conv_.kernel * conv_.kernel * conv_.tap_words;
    const int64_t chunks = (depth + kCachedWords - 1) / kCachedWords;
    const Word* weights = conv_.weights + (panel - conv_.first_panel) * depth * kPanelWidth;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      const Range words{depth * chunk / chunks, depth * (chunk + 1) / chunks};
      Prefetcher ahead{reinterpret_cast<const char*>(weights + words.end * kPanelWidth),
                       (kPanelWidth * 4 + tiles_ - 1) / tiles_};
      for (int64_t tile = 0; tile < tiles_; ++tile) {
        if constexpr (kIsInt16<P>) {
          accumulate_integers<Vectors>(tile, panel, weights, words, ahead);
        } else {
          accumulate<Vectors>(tile, panel, weights, words, ahead);
        }
        if (words.end == depth) finish(tile, panel);
      }
    }
  }

 private:
  void locate(int64_t row, int64_t point) {
    const int64_t x = point % conv_.width;
    const int64_t y = point / conv_.width % conv_.height;
    const int64_t batch = point / conv_.width / conv_.height;
    int64_t tap = 0;
    for (int64_t down = 0; down < conv_.kernel; ++down) {
      for (int64_t across = 0; across < conv_.kernel; ++across) {
        sources_[row / kTileRows][tap++][row % kTileRows] =
            conv_.pixel_at(batch, y * conv_.stride + down - conv_.padding,
                           x * conv_.stride + across - conv_.padding);
      }
    }
  }

  template <int64_t Vectors>
  [[gnu::noinline]] void accumulate(int64_t tile, int64_t panel, const Word* weights, Range words,
                                    Prefetcher& shared_ahead) {
    Prefetcher ahead = shared_ahead;
    PanelRow* partial = &partial_[tile * kTileRows];
    Tile<T, Vectors> sums;
    if (words.begin == 0) {
      const float* bias = conv_.bias + panel * kPanelWidth;
      sums.for_each([&](Floats& sum, int64_t, int64_t at) { sum = load(bias + at * kLanes); });
    } else {
      sums.for_each([&](Floats& sum, int64_t row, int64_t at) { sum = partial[row][at]; });
    }
    int64_t offset = words.begin % conv_.tap_words;
    for (int64_t word = words.begin, tap = word / conv_.tap_words; word < words.end; ++tap) {
      const int64_t count = std::min(conv_.tap_words - offset, words.end - word);
      RowPointers rows = sources_[tile][tap];
      for (const Word*& row : rows) row += offset;
      sums.multiply(rows, weights + word * kPanelWidth, count, ahead);
      word += count;
      offset = 0;
    }
    sums.for_each([&](Floats& sum, int64_t row, int64_t at) { partial[row][at] = sum; });
    shared_ahead = ahead;
  }

  /// Each pixel and each group of weights has a scale of its own, so the sums leave the registers
  /// wherever one changes.
  template <int64_t Vectors>
  [[gnu::noinline]] void accumulate_integers(int64_t tile, int64_t panel, const Word* weights,
                                             Range words, Prefetcher& shared_ahead) {
    Prefetcher ahead = shared_ahead;
    PanelRow* partial = &partial_[tile * kTileRows];
    const int64_t tap_words = conv_.tap_words;
    const int64_t group_words = conv_.group_words;
    const float* scales = conv_.scales + panel * groups_ * kPanelWidth;
    const float* bias = conv_.bias + panel * kPanelWidth;
    for (int64_t row = 0; words.begin == 0 && row < kTileRows; ++row) {
      for (int64_t at = 0; at < Vectors; ++at) partial[row][at] = load(bias + at * kLanes);
    }
    int64_t tap = words.begin / tap_words;
    int64_t offset = words.begin % tap_words;
    int64_t group = offset / group_words;
    for (int64_t word = words.begin; word < words.end;) {
      const int64_t count =
          std::min(std::min(tap_words, (group + 1) * group_words) - offset, words.end - word);
      const RowPointers& pixels = sources_[tile][tap];
      RowPointers rows = pixels;
      for (const Word*& row : rows) row += offset;
      Tile<Int16, Vectors> sums;
      sums.clear();
      sums.multiply(rows, weights + word * kPanelWidth, count, ahead);
      sums.rescale([&](int64_t row) { return std::bit_cast<float>(pixels[row][tap_words]); },
                   scales + group * kPanelWidth,
                   [&](Floats sum, int64_t row, int64_t at) { partial[row][at] += sum; });
      word += count;
      offset += count;
      ++group;
      if (offset == tap_words) {
        offset = group = 0;
        ++tap;
      }
    }
    shared_ahead = ahead;
  }

  void finish(int64_t tile, int64_t panel) {
    const Range rows{first_row_ + tile * kTileRows,
                     first_row_ + std::min(rows_, (tile + 1) * kTileRows)};
    finish_rows<T>(conv_, &partial_[tile * kTileRows], rows, panel);
  }

  const Convolution& conv_;
  int64_t first_row_;
  int64_t rows_;
  int64_t tiles_;
  int64_t groups_ = (conv_.tap_words + conv_.group_words - 1) / conv_.group_words;
  std::array<std::array<RowPointers, kMaxTaps>, kMaxBlockRows / kTileRows> sources_;
  std::array<PanelRow, kMaxBlockRows> partial_;
};

template <class T, class P>
void convolve(const Convolution& conv, Range rows, Range panels) {
  ConvolutionBlock<T, P> block(conv, rows);
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const int64_t columns =
        is_gated(conv.activation) ? kPanelWidth : conv.channels - panel * kPanelWidth;
    if (columns <= kLanes) {
      block.template compute_panel<1>(panel);
    } else if (columns <= 2 * kLanes) {
      block.template compute_panel<2>(panel);
    } else {
      block.template compute_panel<kPanelVectors>(panel);
    }
  }
}

}  // namespace
}  // namespace overpaint::cpu
