#include "vision/upscaler.h"

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/pixel_unshuffle.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include "base/numbers.h"
#include "media/resampling.h"
#include "runtime/recovery.h"
#include "runtime/tiling.h"

namespace overpaint {
namespace {

using Kind = UpscalerConfig::Kind;

/// One tile along an axis: where it starts, and the part of the result that is taken from it.
struct Cut {
  int start;
  int first_kept;
  int kept;
};

/// Covers `length` pixels with tiles that start at multiples of `step`. Neighbours meet in the
/// middle of their overlap, and the result is `new_length` long.
std::vector<Cut> cut_axis(int length, int side, int margin, int step, int new_length) {
  const std::vector<int64_t> starts =
      Tiling{divide_up(length, step), side / step, 2 * margin / step}.starts();
  std::vector<Cut> cuts;
  for (size_t index = 0; index < starts.size(); ++index) {
    const int first = cuts.empty() ? 0 : cuts.back().first_kept + cuts.back().kept;
    const int64_t end = index + 1 == starts.size()
                            ? length
                            : ((starts[index] + starts[index + 1]) * step + side) / 2;
    cuts.push_back({static_cast<int>(starts[index]) * step, first,
                    static_cast<int>(end * new_length / length) - first});
  }
  return cuts;
}

void copy_into(Picture& whole, Region place, const Picture& part, int left, int top) {
  for (int64_t row = 0; row < place.size.height; ++row) {
    std::copy_n(&part.rgb[3 * ((top + row) * part.size.width + left)], 3 * place.size.width,
                &whole.rgb[3 * ((place.top + row) * whole.size.width + place.left)]);
  }
}

}  // namespace

Upscaler::Upscaler(const WeightSource& file, const Targets& targets, Runtime& runtime,
                   Observer& observer, const std::string& component)
    : Upscaler(read_upscaler(file), targets, runtime, observer, component) {}

Upscaler::Upscaler(const UpscalerFile& file, const Targets& targets, Runtime& runtime,
                   Observer& observer, const std::string& component)
    : config_(file.config), network_(file.network, component, "upscaler", targets, runtime) {
  for (const std::string& remark : file.remarks) observer.notice(remark);
}

/// The pixels at a tile's edge that are computed and not used. One for each convolution gives what
/// the whole picture would, and Lanczos's filter needs a few more. RRDBNet is too deep for that,
/// but its trained weights carry little from beyond 40 pixels.
int Upscaler::margin() const {
  constexpr int kSpanDepth = 21;
  if (config_.kind == Kind::Rrdb) return 40 * config_.unshuffle;
  return 4 + (config_.kind == Kind::Span ? kSpanDepth : config_.depth + 1);
}

int64_t Upscaler::usual_tile_area(Size picture) const {
  // A large result, and its encoding as a file, take their share of the memory.
  const int64_t tile_bytes =
      std::max<int64_t>(1'250'000'000 - 8 * own_size(picture).area(), 700'000'000);
  const int64_t packed = int64_t{config_.unshuffle} * config_.unshuffle;
  // RRDBNet holds two values at the result's size, and SPAN about ten at the input's.
  const int64_t pixels = int64_t{config_.scale} * config_.scale;
  const int64_t values = config_.kind == Kind::Rrdb ? std::max(2 * pixels, 8 / packed) : 10;
  const int64_t bytes =
      values * config_.width * (has_fp32_values(network_.target().precision) ? 4 : 2) + 24 * pixels;
  return std::min(tile_bytes / bytes, packed * 640 * 640);
}

/// The tiles are of one size, and no larger than it takes to cover the picture with that many.
GraphShape Upscaler::tile_within(Size picture, int64_t area) const {
  const int64_t overlap = int64_t{2} * margin();
  const auto side = [&](int64_t length, int64_t most) {
    const int64_t count =
        length <= overlap ? 1 : divide_up(length - overlap, std::max(most - overlap, overlap));
    return static_cast<int>(
        round_up(divide_up(length + (count - 1) * overlap, count), config_.unshuffle));
  };
  const int width = side(picture.width, std::lround(std::sqrt(area)));
  return {{width, side(picture.height, std::min<int64_t>(area / width, 4096 / config_.scale))}};
}

Picture Upscaler::enlarge(Picture picture, Size size, const JobContext& job) const {
  check_picture_size(size, "The enlarged picture");
  bleed_colours(picture);
  std::vector<uint8_t> alpha = resize_alpha(std::exchange(picture.alpha, {}), picture.size, size);
  const auto is_far_too_small = [&](Size own) {
    return 3 * own.width <= 2 * size.width && 3 * own.height <= 2 * size.height;
  };
  while (config_.scale > 1 && is_far_too_small(own_size(picture.size)))
    picture = run(picture, own_size(picture.size), job);
  // A tile's margin covers the filter's reach only if the picture does not shrink.
  const Size least{std::max(size.width, picture.size.width),
                   std::max(size.height, picture.size.height)};
  picture = resize_lanczos(run(picture, least, job), size);
  picture.alpha = std::move(alpha);
  return picture;
}

Picture Upscaler::run(const Picture& picture, Size size, const JobContext& job) const {
  int64_t area = usual_tile_area(picture.size);
  const auto shrink_tiles = [&] {
    const GraphShape before = tile_within(picture.size, area);
    area = before.size.area() / 3;
    return tile_within(picture.size, area) != before;
  };
  while (!network_.fits(tile_within(picture.size, area), job.observer) && shrink_tiles()) {
  }
  Picture result;
  retry_wider({&network_, 1}, job, [&] {
    until_it_fits(
        network_, job,
        [&] { result = run_in_tiles(picture, size, tile_within(picture.size, area), job); },
        {shrink_tiles, {}});
  });
  return result;
}

Picture Upscaler::run_in_tiles(const Picture& picture, Size size, const GraphShape& tile,
                               const JobContext& job) const {
  const Lease lease = network_.bind(tile, job);
  const StageMeter meter(job.stages, "upscale");
  const std::vector<Cut> rows =
      cut_axis(picture.size.height, tile.size.height, margin(), config_.unshuffle, size.height);
  const std::vector<Cut> columns =
      cut_axis(picture.size.width, tile.size.width, margin(), config_.unshuffle, size.width);
  Progress progress{.stage = "upscale", .total = std::ssize(rows) * std::ssize(columns)};
  job.observer.progress(progress);
  const Stopwatch stopwatch;

  Picture result{size, std::vector<uint8_t>(3 * size.area())};
  for (const Cut& row : rows) {
    for (const Cut& column : columns) {
      const at::Tensor input = input_of(picture, {column.start, row.start, tile.size});
      Picture part = picture_of(lease->run({{"pixels", input}}, job.stop()).at("pixels"), input);
      const Region place{column.start * config_.scale, row.start * config_.scale, part.size};
      const Region kept{column.first_kept, row.first_kept, {column.kept, row.kept}};
      if (size == own_size(picture.size)) {
        copy_into(result, kept, part, kept.left - place.left, kept.top - place.top);
      } else {
        copy_into(result, kept,
                  resize_lanczos_part(std::move(part), place, own_size(picture.size), size, kept),
                  0, 0);
      }
      progress.advance(stopwatch.seconds());
      job.observer.progress(progress);
    }
  }
  return result;
}

at::Tensor Upscaler::input_of(const Picture& picture, Region tile) const {
  // A tile that is rounded up for the unshuffle mirrors the picture's edge.
  const auto places = [](int64_t first, int64_t count, int64_t length) {
    const at::Tensor all = at::arange(first, first + count);
    return all.minimum(all.neg().add(2 * length - 2)).clamp_min(0);
  };
  const auto [width, height] = picture.size;
  const at::Tensor levels =
      at::from_blob(const_cast<uint8_t*>(picture.rgb.data()), {1, height, width, 3}, at::kByte)
          .index_select(1, places(tile.top, tile.size.height, height))
          .index_select(2, places(tile.left, tile.size.width, width))
          .to(at::kFloat);
  if (config_.subtracts_mean) levels.sub_(at::tensor({0.4488F, 0.4371F, 0.4040F}), 255);
  return config_.unshuffle == 1
             ? levels
             : at::pixel_unshuffle(levels.permute({0, 3, 1, 2}), config_.unshuffle)
                   .permute({0, 2, 3, 1});
}

/// Does the pixel shuffle, and for Compact adds the input, in one pass and in fp32.
Picture Upscaler::picture_of(const at::Tensor& output, const at::Tensor& input) const {
  require_finite(output.sum(), "upscaler");
  const int64_t side = config_.shuffle();
  const int64_t width = output.size(2);
  const Size size{static_cast<int>(width * side), static_cast<int>(output.size(1) * side)};
  Picture picture{size, std::vector<uint8_t>(3 * size.area())};
  const float* values = output.const_data_ptr<float>();
  const float* base = config_.kind == Kind::Compact ? input.const_data_ptr<float>() : nullptr;
  at::parallel_for(0, size.height, 1, [&, side, width](int64_t begin, int64_t end) {
    uint8_t* level = &picture.rgb[3 * begin * size.width];
    for (int64_t y = begin; y < end; ++y) {
      for (int64_t pixel = y / side * width, last = pixel + width; pixel < last; ++pixel) {
        const float* line = values + (3 * pixel * side + y % side) * side;
        for (int64_t x = 0; x < side; ++x) {
          for (int64_t channel = 0; channel < 3; ++channel) {
            const float value =
                255 * line[channel * side * side + x] + (base ? base[3 * pixel + channel] : 0);
            *level++ = static_cast<uint8_t>(std::clamp(value + 0.5F, 0.F, 255.F));
          }
        }
      }
    }
  });
  return picture;
}

}  // namespace overpaint
