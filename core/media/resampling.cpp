#include "media/resampling.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace overpaint {
namespace {

/// The filter's weights are fixed-point numbers with this many bits after the point.
constexpr int kWeightBits = 22;

double lanczos(double x) {
  const auto sinc = [](double angle) { return angle == 0 ? 1 : std::sin(angle) / angle; };
  return x >= -3 && x < 3 ? sinc(x * std::numbers::pi) * sinc(x / 3 * std::numbers::pi) : 0;
}

double bicubic(double x) {
  const double distance = std::abs(x);
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? -0.5 * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

double triangle(double x) { return std::max(0.0, 1 - std::abs(x)); }

struct Filter {
  double (*weight)(double distance);
  /// The distance from which the weight is 0.
  double support;
};

/// The inputs that make one output along an axis.
struct FilterWindow {
  int first = 0;
  std::vector<int> weights;

  FilterWindow(const Filter& filter, int output, int input_length, int output_length) {
    const double scale = static_cast<double>(input_length) / output_length;
    const double stretch = std::max(scale, 1.0);
    const double centre = (output + 0.5) * scale;
    first = std::max(0, static_cast<int>(std::lround(centre - filter.support * stretch)));
    std::vector<double> exact(
        std::min(input_length, static_cast<int>(std::lround(centre + filter.support * stretch))) -
        first);
    for (int at = first; double& weight : exact)
      weight = filter.weight((at++ - centre + 0.5) / stretch);
    const double total = std::accumulate(exact.begin(), exact.end(), 0.0);
    for (const double weight : exact)
      weights.push_back(static_cast<int>(std::lround(weight / total * (1 << kWeightBits))));
  }
};

/// Some of the places along an axis of the whole picture.
struct Span {
  int whole;
  int first = 0;
  int length = whole;
};

/// Resizes the middle axis of [outer][length][inner] bytes.
std::vector<uint8_t> resize_axis(const Filter& filter, std::vector<uint8_t> values, Span from,
                                 int64_t inner, Span to) {
  if (from.whole == to.whole && from.length == to.length) return values;
  const int64_t outer = std::ssize(values) / from.length / inner;
  std::vector<uint8_t> resized(outer * to.length * inner);
  std::vector<FilterWindow> windows;
  windows.reserve(to.length);
  for (int output = to.first; output < to.first + to.length; ++output)
    windows.emplace_back(filter, output, from.whole, to.whole);
  uint8_t* result = resized.data();
  for (int64_t line = 0; line < outer; ++line) {
    for (const FilterWindow& window : windows) {
      for (int64_t at = 0; at < inner; ++at) {
        int sum = 1 << (kWeightBits - 1);
        for (int64_t input = line * from.length + window.first - from.first;
             const int weight : window.weights)
          sum += values[input++ * inner + at] * weight;
        *result++ = std::clamp(sum >> kWeightBits, 0, 255);
      }
    }
  }
  return resized;
}

std::vector<uint8_t> resize_plane(const Filter& filter, std::vector<uint8_t> values,
                                  int64_t channels, Size from, Size to) {
  // The order of the passes changes the rounding, so it follows Pillow's rule.
  if (from.height - to.height > std::max(0, 2 * (from.width - to.width))) {
    values =
        resize_axis(filter, std::move(values), {from.height}, channels * from.width, {to.height});
    return resize_axis(filter, std::move(values), {from.width}, channels, {to.width});
  }
  values = resize_axis(filter, std::move(values), {from.width}, channels, {to.width});
  return resize_axis(filter, std::move(values), {from.height}, channels * to.width, {to.height});
}

Picture resample(const Filter& filter, Picture picture, Size size) {
  if (picture.size == size) return picture;
  // Colours are premultiplied while they are filtered, so that invisible ones do not bleed.
  for (size_t at = 0; at < 3 * picture.alpha.size(); ++at)
    picture.rgb[at] = (picture.rgb[at] * picture.alpha[at / 3] + 127) / 255;
  Picture resized{size, resize_plane(filter, std::move(picture.rgb), 3, picture.size, size),
                  resize_plane(filter, std::move(picture.alpha), 1, picture.size, size)};
  for (size_t at = 0; at < 3 * resized.alpha.size(); ++at) {
    if (const int alpha = resized.alpha[at / 3]; alpha > 0)
      resized.rgb[at] = std::min(255, 255 * resized.rgb[at] / alpha);
  }
  return resized;
}

}  // namespace

Picture resize_lanczos(Picture picture, Size size) {
  return resample({lanczos, 3}, std::move(picture), size);
}

Picture resize_bicubic(Picture picture, Size size) {
  return resample({bicubic, 2}, std::move(picture), size);
}

Picture resize_bilinear(Picture picture, Size size) {
  return resample({triangle, 1}, std::move(picture), size);
}

Picture resize_lanczos_part(Picture part, Region place, Size from, Size to, Region wanted) {
  const Filter filter{lanczos, 3};
  part.rgb = resize_axis(filter, std::move(part.rgb), {from.width, place.left, place.size.width}, 3,
                         {to.width, wanted.left, wanted.size.width});
  return {wanted.size,
          resize_axis(filter, std::move(part.rgb), {from.height, place.top, place.size.height},
                      int64_t{3} * wanted.size.width, {to.height, wanted.top, wanted.size.height})};
}

std::vector<uint8_t> resize_alpha(std::vector<uint8_t> alpha, Size from, Size to) {
  return resize_plane({bicubic, 2}, std::move(alpha), 1, from, to);
}

}  // namespace overpaint
