// Winograd's convolution: a patch of 4x4 outputs takes 36 multiplications for each pair of
// channels instead of 144.
//
// Transformed weights are four times the size, so they are made in the cache as they are needed,
// from the direct kernel's packing.
#pragma once

#include "backend/cpu/simd/epilogue.h"
#include "backend/cpu/simd/integers.h"
#include "backend/cpu/simd/product.h"
#include "backend/cpu/simd/winograd_transforms.h"

namespace overpaint::cpu {
namespace {

/// T is the type of the values, and P that of the products.
template <class T, class P>
class PatchBlock {
 public:
  PatchBlock(const Convolution& conv, Range patches, float* scratch)
      : conv_(conv),
        patches_(patches),
        layout_(patches.end - patches.begin, conv.tap_words, kPanelWidth),
        scratch_(scratch) {
    for (int64_t chunk = 0; chunk < layout_.chunks; ++chunk) {
      for (int64_t row = 0; row < layout_.rows; ++row) transform_patch(chunk, row);
    }
  }

  void compute_panel(int64_t panel) {
    for (int64_t chunk = 0; chunk < layout_.chunks; ++chunk) {
      [&]<int64_t... Y>(std::integer_sequence<int64_t, Y...>) {
        ((transform_weights<Y>(panel, chunk), accumulate_line(panel, chunk, Y)), ...);
      }(std::make_integer_sequence<int64_t, kPoints>());
    }
    for (int64_t row = 0; row < patches_.end - patches_.begin; ++row) {
      prefetch_outputs(panel, row + 2);
      finish(panel, row);
    }
  }

 private:
  static constexpr int64_t kChunkChannels = kChunkWords * kPerWord<P>;
  static constexpr int64_t kSquare = kPoints * kPoints;
  using Patch = Line<kPatchSide * kPatchSide>;

  struct Corner {
    int64_t batch;
    int64_t y;
    int64_t x;
  };

  /// The first output pixel of a row's patch. Rows that only fill up a tile repeat the last one.
  Corner corner_of(int64_t row) const {
    const int64_t patch = std::min(patches_.begin + row, patches_.end - 1);
    const int64_t across = (conv_.width + kPatchSide - 1) / kPatchSide;
    const int64_t down = (conv_.height + kPatchSide - 1) / kPatchSide;
    return {patch / across / down, patch / across % down * kPatchSide, patch % across * kPatchSide};
  }

  int64_t words_in(int64_t chunk) const {
    return std::min(kChunkWords, conv_.tap_words - chunk * kChunkWords);
  }

  void transform_patch(int64_t chunk, int64_t row) {
    float* first = scratch_ + layout_.inputs(chunk, 0);
    const int64_t plane = layout_.input_plane;
    if constexpr (kIsInt16<P>) {
      std::array<Line<kChunkChannels / kLanes>, kSquare> values;
      Line<kSquare> squares{};
      const float* balance = conv_.balance + chunk * kChunkChannels;
      transform_channels(chunk, row, [&](int64_t point, int64_t at, Floats value) {
        value *= load(balance + at);
        values[point][at / kLanes] = value;
        squares[point] += value * value;
      });
      std::array<float, kSquare> scales;
      for (int64_t point = 0; point < kSquare; ++point) scales[point] = input_scale(squares[point]);
      for (int64_t point = 0, words = words_in(chunk); point < kSquare; ++point) {
        float* planes = first + point * plane;
        planes[layout_.rows * kChunkWords + row] = scales[point];
        const Floats factor = splat(1 / scales[point]);
        for (int64_t at = 0; at < words; at += kLanes) {
          const Floats* pair = &values[point][2 * at / kLanes];
          store(planes + row * kChunkWords + at, quantize(pair[0], pair[1], factor));
        }
      }
    } else {
      transform_channels(chunk, row, [&](int64_t point, int64_t at, Floats value) {
        store(first + point * plane + row * kChunkWords + at, value);
      });
    }
  }

  /// Calls `write(point, channel, values)` for the chunk's channels and the zeros that pad them.
  template <class Write>
  [[gnu::always_inline]] void transform_channels(int64_t chunk, int64_t row, Write write) const {
    const Corner corner = corner_of(row);
    std::array<const T*, kSquare> pixels;
    for (int64_t point = 0; point < kSquare; ++point) {
      const Word* pixel = conv_.pixel_at(corner.batch, corner.y + point / kPoints - conv_.padding,
                                         corner.x + point % kPoints - conv_.padding);
      pixels[point] = reinterpret_cast<const T*>(pixel) + chunk * kChunkChannels;
    }
    const int64_t channels = conv_.input_channels - chunk * kChunkChannels;
    const auto transform = [&](int64_t at, auto count) __attribute__((always_inline)) {
      transform_square(
          [](const Line<kPoints>& line) { return kTransforms.of_inputs(line); },
          [&](int64_t y, int64_t x) { return load(pixels[y * kPoints + x] + at, count); },
          [&](int64_t y, int64_t x, Floats value) { write(y * kPoints + x, at, value); });
    };
    for (int64_t at = 0, end = words_in(chunk) * kPerWord<P>; at < end; at += kLanes) {
      if (at + kLanes <= channels) [[likely]] {
        transform(at, std::integral_constant<int64_t, kLanes>());
      } else {
        transform(at, std::max(channels - at, int64_t{0}));
      }
    }
  }

  const Word* weights_of(int64_t panel, int64_t chunk, int64_t tap) const {
    return conv_.weights +
           ((panel * kMaxTaps + tap) * conv_.tap_words + chunk * kChunkWords) * kPanelWidth;
  }

  /// Makes line Y of the transformed window, for a chunk of the input channels.
  template <int64_t Y>
  [[gnu::noinline]] void transform_weights(int64_t panel, int64_t chunk) {
    using Vector = std::conditional_t<kIsInt16<P>, Shorts, Floats>;
    const auto* source = reinterpret_cast<const Vector*>(weights_of(panel, chunk, 0));
    const int64_t tap = conv_.tap_words * kPanelVectors;
    auto* planes = reinterpret_cast<Vector*>(scratch_ + layout_.weights(0));
    const int64_t plane = layout_.weight_plane / kLanes;
    for (int64_t at = 0, end = words_in(chunk) * kPanelVectors; at < end; ++at) {
      const auto column = [&](int64_t x) {
        const Vector* top = source + x * tap + at;
        return kTransforms.of_taps(top[0], top[3 * tap], top[6 * tap])[Y];
      };
      const auto points = kTransforms.of_taps(column(0), column(1), column(2));
#pragma GCC unroll 6
      for (int64_t x = 0; x < kPoints; ++x) planes[x * plane + at] = points[x];
    }
  }

  void accumulate_line(int64_t panel, int64_t chunk, int64_t y) {
    const bool is_half_full = conv_.channels - panel * kPanelWidth <= kPanelWidth / 2;
    for (int64_t x = 0; x < kPoints; ++x) {
      if (is_half_full) {
        accumulate<kPanelVectors / 2>(panel, chunk, y * kPoints + x);
      } else {
        accumulate<kPanelVectors>(panel, chunk, y * kPoints + x);
      }
    }
  }

  template <int64_t Vectors>
  [[gnu::noinline, gnu::flatten]] void accumulate(int64_t panel, int64_t chunk, int64_t point) {
    const float* plane = scratch_ + layout_.inputs(chunk, point);
    const auto* inputs = reinterpret_cast<const Word*>(plane);
    const auto* weights =
        reinterpret_cast<const Word*>(scratch_ + layout_.weights(point % kPoints));
    auto* sums = reinterpret_cast<PanelRow*>(scratch_ + layout_.sums(point));
    // Each of the 36 points fetches a quarter of one of the next chunk's nine taps.
    const bool last = chunk + 1 == layout_.chunks;
    constexpr int64_t kBytes = kChunkWords * kPanelWidth * sizeof(Word) / 4;
    const Word* next = weights_of(last ? panel + 1 : panel, last ? 0 : chunk + 1, point / 4);
    const char* next_weights = reinterpret_cast<const char*>(next) + point % 4 * kBytes;
    const char* end_of_weights = next_weights + kBytes;
    const int64_t share = kBytes * kTileRows / layout_.rows + 1;
    Prefetcher next_inputs{reinterpret_cast<const char*>(inputs + 2 * kTileRows * kChunkWords),
                           kTileRows * sizeof(Word)};
    const int64_t words = words_in(chunk);
    for (int64_t first = 0; first < layout_.rows; first += kTileRows) {
      for (const char* end = std::min(next_weights + share, end_of_weights); next_weights < end;
           next_weights += kCacheLine) {
        __builtin_prefetch(next_weights, 0, 2);
      }
      Tile<P, Vectors> tile;
      tile.clear();
      tile.multiply(strided_rows(inputs + first * kChunkWords, kChunkWords), weights, words,
                    next_inputs);
      const auto store_sums = [&](auto& store_one) {
        if constexpr (kIsInt16<P>) {
          tile.rescale([&](int64_t row) { return plane[layout_.rows * kChunkWords + first + row]; },
                       conv_.scales + (panel * layout_.chunks + chunk) * kPanelWidth, store_one);
        } else {
          tile.for_each(store_one);
        }
      };
      const auto set = [&](Floats sum, int64_t row, int64_t at) { sums[first + row][at] = sum; };
      const auto add = [&](Floats sum, int64_t row, int64_t at) { sums[first + row][at] += sum; };
      if (chunk == 0) {
        store_sums(set);
      } else {
        store_sums(add);
      }
    }
  }

  /// A panel writes a few bytes in each of many pixels, which the hardware prefetcher misses.
  void prefetch_outputs(int64_t panel, int64_t row) const {
    const int64_t first = first_pixel(corner_of(row));
    const int64_t end = std::min(conv_.channels, (panel + 1) * kPanelWidth);
    for (int64_t point = 0; point < kPatchSide * kPatchSide; ++point) {
      const int64_t pixel = first + point / kPatchSide * conv_.width + point % kPatchSide;
      for (int64_t at = panel * kPanelWidth; at < end; at += kCacheLine / sizeof(T)) {
        __builtin_prefetch(static_cast<T*>(conv_.output) + pixel * conv_.output_stride + at, 1);
        if (conv_.addend && !conv_.addend_per_batch)
          __builtin_prefetch(static_cast<const T*>(conv_.addend) + pixel * conv_.addend_stride +
                             at);
      }
    }
  }

  int64_t first_pixel(const Corner& corner) const {
    return (corner.batch * conv_.height + corner.y) * conv_.width + corner.x;
  }

  void finish(int64_t panel, int64_t row) {
    const Corner corner = corner_of(row);
    const int64_t plane = layout_.sum_plane;
    for (int64_t at = panel * kPanelWidth; at < std::min(conv_.channels, (panel + 1) * kPanelWidth);
         at += kLanes) {
      const Floats bias = load(conv_.bias + at);
      const float* sums = scratch_ + layout_.sums(0) + row * kPanelWidth + at % kPanelWidth;
      Patch patch;
      transform_square(
          [](const Line<kPoints>& points) { return kTransforms.of_sums(points); },
          [&](int64_t y, int64_t x) { return load(sums + (y * kPoints + x) * plane); },
          [&](int64_t y, int64_t x, Floats value) { patch[y * kPatchSide + x] = value + bias; });
      if (conv_.activation != Activation::None) activate(patch, at);
      write(patch, corner, at);
    }
  }

  [[gnu::noinline]] void activate(Patch& patch, int64_t channel) const {
    with_activation<T>(conv_, [&](auto function) {
      // A gated activation, which would read beyond its own vector, never comes here.
      for (Floats& value : patch) value = function(PanelRow{value}.data(), channel);
    });
  }

  [[gnu::always_inline]] void write(const Patch& patch, const Corner& corner,
                                    int64_t channel) const {
    const int64_t height = std::min(kPatchSide, conv_.height - corner.y);
    const int64_t width = std::min(kPatchSide, conv_.width - corner.x);
    const int64_t lanes = conv_.channels - channel;
    const int64_t output_stride = conv_.output_stride;
    const auto* addend = static_cast<const T*>(conv_.addend);
    T* output = static_cast<T*>(conv_.output) + channel;
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0, pixel = first_pixel(corner) + y * conv_.width; x < width; ++x, ++pixel) {
        Floats value = patch[y * kPatchSide + x];
        if (addend)
          value +=
              load(addend + (conv_.addend_per_batch ? corner.batch : pixel) * conv_.addend_stride +
                       channel,
                   lanes);
        store(output + pixel * output_stride, value, lanes);
      }
    }
  }

  const Convolution& conv_;
  Range patches_;

  WinogradScratch layout_;
  float* scratch_;
};

template <class T, class P>
void winograd(const Convolution& conv, Range patches, Range panels, float* scratch) {
  PatchBlock<T, P> block(conv, patches, scratch);
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) block.compute_panel(panel);
}

}  // namespace
}  // namespace overpaint::cpu
