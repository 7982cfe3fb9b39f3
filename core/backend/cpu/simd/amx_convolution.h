// A 3x3 convolution on the matrix unit. The input is copied once with its padding, line after line,
// so that each tap is the same product at another offset.
#pragma once

#include "backend/cpu/simd/amx_tiles.h"
#include "backend/cpu/simd/epilogue.h"

namespace overpaint::cpu {
namespace {

class RegionConvolution {
 public:
  RegionConvolution(const Convolution& conv, const AmxRegion& region, Word* copy, float* sums)
      : conv_(conv), region_(region), copy_(copy), sums_(reinterpret_cast<PanelRow*>(sums)) {
    for (const Word*& pixel : upcoming_) pixel = next_source();
  }

  void compute(Range panels) {
    const int64_t panels_at_once = std::max<int64_t>(1, kChunksAtOnce / chunks_);
    const int64_t parts = (chunks_ + kChunksAtOnce - 1) / kChunksAtOnce;
    for (int64_t panel = panels.begin; panel < panels.end; panel += panels_at_once) {
      for (int64_t part = 0; part < parts; ++part)
        sweep({panel, std::min(panels.end, panel + panels_at_once)},
              {chunks_ * part / parts, chunks_ * (part + 1) / parts});
    }
  }

 private:
  /// The weights of one panel for one chunk of the input channels.
  static constexpr int64_t kWindowWords = kMaxTaps * 2 * kTileWords;
  /// One sweep over the region uses this many of those, which stay in the second-level cache.
  static constexpr int64_t kChunksAtOnce = 12;

  const Word* weights_of(int64_t panel, int64_t chunk) const {
    return conv_.weights + (panel * chunks_ + chunk) * kWindowWords;
  }

  void sweep(Range panels, Range chunks) {
    weights_ahead_ = {reinterpret_cast<const char*>(weights_of(panels.end - 1, chunks.end)),
                      kCacheLine};
    // Each tap of each block fetches its share of the next sweep's weights, if there is one.
    const bool is_last = panels.end * kAmxBlock >= conv_.channels && chunks.end == chunks_;
    weight_lines_ = is_last ? 0 : (2 * kTileSide * kAmxBlock + outputs_ - 1) / outputs_;
    for (int64_t first = 0; first < outputs_; first += kAmxBlock) {
      // The copy is made on the way, so that fetching the input overlaps the products.
      copy_inputs(region_.inputs(conv_.stride, first + kAmxBlock));
      PanelRow* sums = sums_ + (chunks_ > kChunksAtOnce ? first : 0);
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        multiply(first, panel, chunks, sums);
        if (chunks.end == chunks_) finish(first, panel, sums);
      }
    }
  }

  /// The input pixel for the next place of the copy that has none yet.
  const Word* next_source() {
    const Word* pixel =
        source_batch_ < region_.batch
            ? conv_.pixel_at(source_batch_, source_y_ - conv_.padding,
                             conv_.stride * region_.columns.begin + source_x_ - conv_.padding)
            : conv_.zeros;
    if (++source_x_ < pitch_) return pixel;
    source_x_ = 0;
    if (++source_y_ == conv_.stride * (conv_.height + 1)) {
      source_y_ = 0;
      ++source_batch_;
    }
    return pixel;
  }

  /// Extends the copy, which is [chunk][pixel][16 words], to `count` pixels.
  void copy_inputs(int64_t count) {
    for (; copied_ < count; ++copied_) {
      const Word* pixel = std::exchange(upcoming_[copied_ % kAmxBlock], next_source());
      for (int64_t chunk = 0; chunk < chunks_; ++chunk) {
        const auto values = load_part<Words>(
            pixel + chunk * kTileSide, (conv_.input_channels - chunk * kAmxBlock) * sizeof(Bf16));
        store_part(copy_ + (chunk * inputs_ + copied_) * kTileSide, values, sizeof values);
      }
    }
  }

  void multiply(int64_t first, int64_t panel, Range chunks, PanelRow* sums) {
    // A stride of 0 starts every row with the bias.
    const auto* start = chunks.begin == 0
                            ? reinterpret_cast<const Floats*>(conv_.bias + panel * kAmxBlock)
                            : sums->data();
    const int64_t start_stride = chunks.begin == 0 ? 0 : kPanelBytes;
    const Floats* lower_start = chunks.begin == 0 ? start : sums[kTileSide].data();
    const int64_t stride = conv_.stride;
    const int64_t pitch = pitch_;
    const int64_t weight_lines = weight_lines_;
    const bool is_copying = copied_ < inputs_;
    const int64_t output_stride = conv_.output_stride;
    const Bf16* output = static_cast<const Bf16*>(conv_.output) +
                         (first + shift_of(first / pitch)) * output_stride + panel * kAmxBlock;
    Prefetcher weights_ahead = weights_ahead_;
    order_memory();
    _tile_loadd(0, start, start_stride);
    _tile_loadd(1, start + 1, start_stride);
    _tile_loadd(2, lower_start, start_stride);
    _tile_loadd(3, lower_start + 1, start_stride);
    const Word* weights = weights_of(panel, chunks.begin);
    for (int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      const Word* corner = copy_ + (chunk * inputs_ + stride * first) * kTileSide;
#pragma GCC unroll 9
      for (int64_t tap = 0; tap < kMaxTaps; ++tap, weights += 2 * kTileWords) {
        const Word* pixels = corner + (tap / 3 * pitch + tap % 3) * kTileSide;
        _tile_loadd(4, pixels, stride * kCacheLine);
        _tile_loadd(6, weights, kCacheLine);
        _tile_dpbf16ps(0, 4, 6);
        _tile_loadd(7, weights + kTileWords, kCacheLine);
        _tile_dpbf16ps(1, 4, 7);
        _tile_loadd(5, pixels + stride * kTileWords, stride * kCacheLine);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
        // A tile's load waits for the product before it, so it must find the first-level cache.
#pragma GCC unroll 32
        for (int64_t word = 0; word < 2 * kTileWords; word += kTileSide)
          __builtin_prefetch(weights + 4 * kTileWords + word);
        for (int64_t line = 0; line < weight_lines; ++line) weights_ahead.advance();
        for (int64_t at = 4 * tap; is_copying && at < std::min(4 * tap + 4, kAmxBlock); ++at)
          __builtin_prefetch(upcoming_[at] + chunk * kTileSide, 0, 2);
        // Storing the results would otherwise wait for their lines.
        for (int64_t at = 4 * tap; chunk + 1 == chunks_ && at < std::min(4 * tap + 4, kAmxBlock);
             ++at)
          __builtin_prefetch(output + at * output_stride, 0, 2);
      }
    }
    _tile_stored(0, sums[0].data(), kPanelBytes);
    _tile_stored(1, sums[0].data() + 1, kPanelBytes);
    _tile_stored(2, sums[kTileSide].data(), kPanelBytes);
    _tile_stored(3, sums[kTileSide].data() + 1, kPanelBytes);
    order_memory();
    weights_ahead_ = weights_ahead;
  }

  /// What turns the place of an output in that line of the region into its pixel of the result.
  int64_t shift_of(int64_t line) const {
    const int64_t stacked = region_.lines.begin + line;
    return (stacked - stacked / (conv_.height + 1)) * conv_.width + region_.columns.begin -
           line * pitch_;
  }

  /// Writes those of a block's outputs that are pixels of the result, line by line.
  void finish(int64_t first, int64_t panel, const PanelRow* sums) const {
    const int64_t width = region_.columns.end - region_.columns.begin;
    for (int64_t line = first / pitch_; line * pitch_ < first + kAmxBlock; ++line) {
      const int64_t stacked = region_.lines.begin + line;
      const int64_t begin = std::max(first, line * pitch_);
      const int64_t end = std::min(first + kAmxBlock, line * pitch_ + width);
      if (begin >= end || stacked >= region_.lines.end ||
          stacked % (conv_.height + 1) == conv_.height)
        continue;
      const int64_t shift = shift_of(line);
      finish_rows<Bf16>(conv_, sums + begin - first, {begin + shift, end + shift}, panel,
                        kAmxBlock);
    }
  }

  const Convolution& conv_;
  const AmxRegion& region_;
  Word* copy_;
  PanelRow* sums_;
  int64_t chunks_ = conv_.tap_words / kTileSide;
  int64_t pitch_ = region_.pitch(conv_.stride);
  int64_t outputs_ = region_.outputs(conv_.stride);
  int64_t inputs_ = region_.inputs(conv_.stride, outputs_);

  int64_t copied_ = 0;
  /// The pixels that are copied next, as a ring.
  std::array<const Word*, kAmxBlock> upcoming_;
  /// The place of the pixel after those.
  int64_t source_batch_ = region_.lines.begin / (conv_.height + 1);
  int64_t source_y_ = conv_.stride * (region_.lines.begin % (conv_.height + 1));
  int64_t source_x_ = 0;

  Prefetcher weights_ahead_;
  int64_t weight_lines_ = 0;
};

inline void convolve_region(const Convolution& conv, const AmxRegion& region, Range panels,
                            Word* copy, float* sums) {
  const TileSetup setup;
  RegionConvolution(conv, region, copy, sums).compute(panels);
}

}  // namespace

}  // namespace overpaint::cpu
