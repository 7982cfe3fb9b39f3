// Winograd's convolution: a patch of 4x4 outputs takes 36 multiplications for each pair of
// channels instead of 144.
//
// Transformed weights are four times the size, so they are made in the cache as they are needed,
// from the direct kernel's packing. All arithmetic is fp32, since bf16 is too coarse for it.
#pragma once

#include "backend/cpu/simd/product.h"
#include "backend/cpu/simd/winograd_transforms.h"

namespace overpaint::cpu {
namespace {

template <class T>
class PatchBlock {
 public:
  PatchBlock(const Convolution& conv, Range patches, float* scratch)
      : conv_(conv),
        patches_(patches),
        inputs_(conv.input_words * kPerWord<T>),
        layout_(patches.end - patches.begin, inputs_, kPanelWidth),
        scratch_(scratch) {
    for (int64_t chunk = 0; chunk < layout_.chunks; ++chunk) {
      for (int64_t row = 0; row < layout_.rows; ++row) transform_patch(chunk, row);
    }
  }

  void compute_panel(int64_t panel) {
    for (int64_t chunk = 0; chunk < layout_.chunks; ++chunk) {
      for (int64_t y = 0; y < kPoints; ++y) {
        transform_weights(panel, chunk, y);
        for (int64_t x = 0; x < kPoints; ++x) accumulate(panel, chunk, y, x);
      }
    }
    for (int64_t row = 0; row < patches_.end - patches_.begin; ++row) finish(panel, row);
  }

 private:
  struct Corner {
    int64_t batch;
    int64_t y;
    int64_t x;
  };

  /// The first output pixel of a row's patch. Rows that only fill up a tile repeat the last one.
  Corner corner_of(int64_t row) const {
    const int64_t patch = std::min(patches_.begin + row, patches_.end - 1);
    const int64_t across = (conv_.grid_width + kPatchSide - 1) / kPatchSide;
    const int64_t down = (conv_.grid_height + kPatchSide - 1) / kPatchSide;
    return {patch / across / down, patch / across % down * kPatchSide, patch % across * kPatchSide};
  }

  int64_t channels_in(int64_t chunk) const {
    return std::min(kChunkChannels, inputs_ - chunk * kChunkChannels);
  }

  void transform_patch(int64_t chunk, int64_t row) {
    const Corner corner = corner_of(row);
    std::array<const T*, kPoints * kPoints> pixels;
    for (int64_t point = 0; point < kPoints * kPoints; ++point) {
      const Word* pixel = conv_.pixel_at(corner.batch, corner.y + point / kPoints - conv_.top,
                                         corner.x + point % kPoints - conv_.left);
      pixels[point] = reinterpret_cast<const T*>(pixel) + chunk * kChunkChannels;
    }
    float* first = scratch_ + layout_.inputs(chunk, 0) + row * kChunkChannels;
    const int64_t plane = layout_.input_plane;
    for (int64_t at = 0, count = channels_in(chunk); at < count; at += kLanes) {
      transform_square(
          [](const Line<kPoints>& line) { return transform_inputs(line); },
          [&](int64_t y, int64_t x) { return load(pixels[y * kPoints + x] + at, count - at); },
          [&](int64_t y, int64_t x, Floats value) {
            store(first + (y * kPoints + x) * plane + at, value);
          });
    }
  }

  const Word* weights_of(int64_t panel, int64_t chunk, int64_t tap) const {
    const int64_t word = chunk * kChunkChannels / kPerWord<T>;
    return conv_.weights + ((panel * kMaxTaps + tap) * conv_.input_words + word) * kPanelWidth;
  }

  /// Makes one row of the transformed window, for a chunk of the input channels.
  [[gnu::noinline]] void transform_weights(int64_t panel, int64_t chunk, int64_t y) {
    const auto [upper, middle, lower] = kTapFactors[y];
    const Word* source = weights_of(panel, chunk, 0);
    const int64_t tap_words = conv_.input_words * kPanelWidth;
    float* planes = scratch_ + layout_.weights(0);
    const int64_t plane = layout_.weight_plane;
    for (int64_t channel = 0, count = channels_in(chunk); channel < count; ++channel) {
      for (int64_t at = 0; at < kPanelWidth; at += kLanes) {
        const auto tap = [&](int64_t index) {
          return unpack<T>(source + index * tap_words + channel / kPerWord<T> * kPanelWidth + at,
                           channel % kPerWord<T>);
        };
        Line<3> taps;
#pragma GCC unroll 3
        for (int64_t x = 0; x < 3; ++x) {
          taps[x] = tap(x) * upper + tap(3 + x) * middle + tap(6 + x) * lower;
        }
        const Line<kPoints> points = transform_taps(taps);
#pragma GCC unroll 6
        for (int64_t x = 0; x < kPoints; ++x) {
          store(planes + x * plane + channel * kPanelWidth + at, points[x]);
        }
      }
    }
  }

  [[gnu::noinline]] void accumulate(int64_t panel, int64_t chunk, int64_t y, int64_t x) {
    const int64_t point = y * kPoints + x;
    const auto* inputs = reinterpret_cast<const Word*>(scratch_ + layout_.inputs(chunk, point));
    const auto* weights = reinterpret_cast<const Word*>(scratch_ + layout_.weights(x));
    auto* sums = reinterpret_cast<PanelRow*>(scratch_ + layout_.sums(point));
    // Each of the 36 points fetches a quarter of one of the next chunk's nine taps.
    const bool last = chunk + 1 == layout_.chunks;
    const int64_t bytes = kChunkChannels * kPanelWidth * sizeof(T) / 4;
    const Word* next = weights_of(last ? panel + 1 : panel, last ? 0 : chunk + 1, point / 4);
    Prefetcher next_weights{reinterpret_cast<const char*>(next) + point % 4 * bytes,
                            bytes * kTileRows / kChunkChannels / layout_.rows + 1};
    Prefetcher next_inputs{reinterpret_cast<const char*>(inputs + 2 * kTileRows * kChunkChannels),
                           kTileRows * sizeof(Word)};
    const int64_t count = channels_in(chunk);
    for (int64_t first = 0; first < layout_.rows; first += kTileRows) {
      Tile<float> tile;
      if (chunk == 0) {
        tile.for_each([](Floats& sum, int64_t, int64_t) { sum = Floats{}; });
      } else {
        tile.for_each([&](Floats& sum, int64_t row, int64_t at) { sum = sums[first + row][at]; });
      }
      tile.multiply(strided_rows(inputs + first * kChunkChannels, kChunkChannels), weights, count,
                    next_weights, next_inputs);
      tile.for_each([&](Floats& sum, int64_t row, int64_t at) { sums[first + row][at] = sum; });
    }
  }

  void finish(int64_t panel, int64_t row) {
    const Corner corner = corner_of(row);
    const int64_t height = conv_.grid_height - corner.y;
    const int64_t width = conv_.grid_width - corner.x;
    const int64_t channels = conv_.channels;
    const int64_t line = conv_.grid_width * channels;
    const int64_t first =
        (corner.batch * conv_.grid_height + corner.y) * line + corner.x * channels;
    const int64_t plane = layout_.sum_plane;
    const auto* addend = static_cast<const T*>(conv_.addend);
    const bool adds_pixels = addend && !conv_.addend_per_batch;
    auto* output = static_cast<T*>(conv_.output);
    for (int64_t at = panel * kPanelWidth; at < std::min(channels, (panel + 1) * kPanelWidth);
         at += kLanes) {
      const int64_t lanes = channels - at;
      Floats bias = load(conv_.bias + at);
      if (conv_.addend_per_batch) bias += load(addend + corner.batch * channels + at, lanes);
      const float* sums = scratch_ + layout_.sums(0) + row * kPanelWidth + at % kPanelWidth;
      transform_square([](const Line<kPoints>& points) { return transform_sums(points); },
                       [&](int64_t y, int64_t x) { return load(sums + (y * kPoints + x) * plane); },
                       [&](int64_t y, int64_t x, Floats value) {
                         if (y >= height || x >= width) return;
                         const int64_t index = first + y * line + x * channels + at;
                         if (adds_pixels) value += load(addend + index, lanes);
                         store(output + index, value + bias, lanes);
                       });
    }
  }

  const Convolution& conv_;
  Range patches_;
  int64_t inputs_;
  WinogradScratch layout_;
  float* scratch_;
};

template <class T>
void winograd(const Convolution& conv, Range patches, Range panels, float* scratch) {
  PatchBlock<T> block(conv, patches, scratch);
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) block.compute_panel(panel);
}

}  // namespace
}  // namespace overpaint::cpu
