// Linear layers, convolutions and attention on Intel's Advanced Matrix Extensions. As in
// routines.cpp, only the table may have external linkage.
#include "backend/cpu/simd/amx_convolution.h"
#include "backend/cpu/simd/amx_tiles.h"
#include "backend/cpu/simd/attention.h"
#include "backend/cpu/simd/epilogue.h"

namespace overpaint::cpu {
namespace {

/// A block of rows is multiplied this many tiles deep at a time, so that it stays in the L1 cache.
constexpr int64_t kChunkSteps = 16;

/// The left operand of a product: 32 rows.
struct Left {
  const Word* first;
  int64_t row_words;
  /// The distance from a row's 16 words to its next 16.
  int64_t step_words;
};

/// Multiplies 32 rows by `steps` times 16 rows of a panel, into 32 rows of `sums`.
[[gnu::always_inline]] inline void multiply_block(const Left& left, const Word* panel,
                                                  int64_t steps, PanelRow* sums, bool accumulates,
                                                  const auto& prefetch) {
  const int64_t row_bytes = 4 * left.row_words;
  order_memory();
  for (int64_t vector = 0; vector < kPanelVectors; vector += 2) {
    Floats* upper = &sums[0][vector];
    Floats* lower = &sums[kTileSide][vector];
    if (accumulates) {
      _tile_loadd(0, upper, kPanelBytes);
      _tile_loadd(1, upper + 1, kPanelBytes);
      _tile_loadd(2, lower, kPanelBytes);
      _tile_loadd(3, lower + 1, kPanelBytes);
    } else {
      _tile_zero(0);
      _tile_zero(1);
      _tile_zero(2);
      _tile_zero(3);
    }
    for (int64_t step = 0; step < steps; ++step) {
      const Word* rows = left.first + step * left.step_words;
      const Word* columns = panel + step * kTileSide * kPanelWidth + vector * kLanes;
      _tile_loadd(4, rows, row_bytes);
      // The panel is loaded as a stream, so that it does not push the rows out of the cache.
      _tile_stream_loadd(6, columns, kPanelBytes);
      _tile_dpbf16ps(0, 4, 6);
      _tile_stream_loadd(7, columns + kLanes, kPanelBytes);
      _tile_dpbf16ps(1, 4, 7);
      _tile_loadd(5, rows + kTileSide * left.row_words, row_bytes);
      _tile_dpbf16ps(2, 5, 6);
      _tile_dpbf16ps(3, 5, 7);
      prefetch();
    }
    _tile_stored(0, upper, kPanelBytes);
    _tile_stored(1, upper + 1, kPanelBytes);
    _tile_stored(2, lower, kPanelBytes);
    _tile_stored(3, lower + 1, kPanelBytes);
  }
  order_memory();
}

/// Writes [step][row][16 words]. The rows beyond `rows.count` repeat the last one.
void pack_rows(const Rows& rows) {
  const int64_t words = rows.channels / 2;
  for (int64_t row = 0; row < kAmxBlock; ++row) {
    const Word* from = static_cast<const Word*>(rows.input) + std::min(row, rows.count - 1) * words;
    Word* to = static_cast<Word*>(rows.output) + row * kTileSide;
    for (int64_t word = 0; word < words; word += kTileSide)
      std::memcpy(to + word * kAmxBlock, from + word, kTileSide * sizeof(Word));
  }
}

void finish_block(const Convolution& conv, PanelRow* sums, Range rows, int64_t panel) {
  for (int64_t at = 0; at < kPanelVectors; ++at) {
    const Floats bias = load(conv.bias + panel * kPanelWidth + at * kLanes);
    for (int64_t row = 0; row < kAmxBlock; ++row) sums[row][at] += bias;
  }
  finish_rows<Bf16>(conv, sums, rows, panel);
}

void multiply_panels(const Convolution& conv, Range rows, Range panels, float* all_sums) {
  const TileSetup setup;
  const int64_t words = conv.tap_words;
  const int64_t blocks = (rows.end - rows.begin + kAmxBlock - 1) / kAmxBlock;
  const Word* input = conv.input + (rows.begin - conv.first_pixel) * words;
  // While one chunk is multiplied, each step fetches its share of the next rows and weights.
  const int64_t row_lines =
      (kTileSide + panels.end - panels.begin - 1) / (panels.end - panels.begin);
  const int64_t weight_lines = (2 * kTileSide + blocks - 1) / blocks;

  for (int64_t word = 0; word < words; word += kChunkSteps * kTileSide) {
    const int64_t steps = std::min(kChunkSteps, (words - word) / kTileSide);
    const int64_t next_word = word + steps * kTileSide;
    auto* sums = reinterpret_cast<PanelRow*>(all_sums);
    for (int64_t block = 0; block < blocks; ++block) {
      const Left left{input + (block * words + word) * kAmxBlock, kTileSide, 2 * kTileWords};
      const Word* next_rows =
          block + 1 < blocks ? left.first + words * kAmxBlock : input + next_word * kAmxBlock;
      Prefetcher rows_ahead{reinterpret_cast<const char*>(next_rows), kCacheLine};
      for (int64_t panel = panels.begin; panel < panels.end; ++panel, sums += kAmxBlock) {
        const Word* weights = conv.weights + (panel - conv.first_panel) * words * kPanelWidth;
        Prefetcher weights_ahead{reinterpret_cast<const char*>(weights + next_word * kPanelWidth) +
                                     block * 2 * steps * weight_lines * kCacheLine,
                                 kCacheLine};
        multiply_block(left, weights + word * kPanelWidth, steps, sums, word > 0, [&] {
          for (int64_t line = 0; line < row_lines; ++line) rows_ahead.advance();
          for (int64_t line = 0; line < weight_lines; ++line) weights_ahead.advance();
        });
        const int64_t first = rows.begin + block * kAmxBlock;
        if (next_word == words)
          finish_block(conv, sums, {first, std::min(rows.end, first + kAmxBlock)}, panel);
      }
    }
  }
}

/// See VectorProducts.
struct TileProducts {
  static constexpr int64_t kKeyStep = kAmxBlock;

  static void score(const AttentionHead& head, const Word* packed_keys, int64_t keys,
                    const Word* queries, PanelRow* scores) {
    for (int64_t key = 0; key < keys; key += kAmxBlock) {
      multiply_block({packed_keys + key * head.key_words, head.key_words, kTileSide}, queries,
                     head.key_words / kTileSide, scores + key, false, [] {});
    }
  }

  static void mix(const AttentionHead& head, const Word* values, int64_t keys, const Word* weights,
                  const PanelRow& decay, PanelRow* mixed) {
    for (int64_t row = 0; row < head.width; ++row) {
      for (int64_t at = 0; at < kPanelVectors; ++at) mixed[row][at] *= decay[at];
    }
    const int64_t row_words = head.key_block / 2;
    for (int64_t first = 0; first < head.width; first += kAmxBlock) {
      multiply_block({values + first * row_words, row_words, kTileSide}, weights, keys / kAmxBlock,
                     mixed + first, true, [] {});
    }
  }
};

void attend_with_tiles(const AttentionHead& head, int64_t first_query, Word* scratch) {
  const TileSetup setup;
  attend<Bf16, TileProducts>(head, first_query, scratch);
}

}  // namespace

const AmxRoutines kAmxRoutines{pack_rows, multiply_panels, convolve_region, attend_with_tiles};

}  // namespace overpaint::cpu
