#include "vision/lines.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace overpaint {
namespace {

struct Gradient {
  int16_t across = 0;
  int16_t down = 0;

  int size() const { return std::abs(across) + std::abs(down); }
};

/// Each pixel's Sobel gradient in the channel where it is largest, inside a border of zeros.
std::vector<Gradient> gradients_of(const Picture& picture) {
  const int64_t width = picture.size.width;
  const int64_t height = picture.size.height;
  std::vector<Gradient> gradients((width + 2) * (height + 2));
#pragma omp parallel for
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      Gradient& largest = gradients[(y + 1) * (width + 2) + x + 1];
      for (int channel = 0; channel < 3; ++channel) {
        const auto at = [&](int right, int below) {
          return picture.rgb[3 * (std::clamp<int64_t>(y + below, 0, height - 1) * width +
                                  std::clamp<int64_t>(x + right, 0, width - 1)) +
                             channel];
        };
        const Gradient own{static_cast<int16_t>(at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) -
                                                2 * at(-1, 0) - at(-1, 1)),
                           static_cast<int16_t>(at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) -
                                                2 * at(0, -1) - at(1, -1))};
        if (own.size() > largest.size()) largest = own;
      }
    }
  }
  return gradients;
}

/// True if the gradient is larger than both of its neighbours across the edge. Of two equal
/// neighbours in a row or a column, the first counts.
bool is_ridge(const Gradient* own, int64_t stride) {
  // The tangent of 22.5 degrees, with 15 bits after the point.
  constexpr int kTangent = 13573;
  const int across = std::abs(own->across);
  const int down = std::abs(own->down) << 15;
  const int size = own->size();
  if (down < across * kTangent) return size > own[-1].size() && size >= own[1].size();
  if (down > across * kTangent + (across << 16))
    return size > own[-stride].size() && size >= own[stride].size();
  const int64_t diagonal = stride + ((own->across < 0) == (own->down < 0) ? 1 : -1);
  return size > own[-diagonal].size() && size > own[diagonal].size();
}

/// Blurs the middle axis of [outer][length][inner] values, which are mirrored beyond its ends.
std::vector<float> blur_axis(const std::vector<float>& values, int64_t length, int64_t inner,
                             double sigma) {
  const int64_t reach = std::lround(4 * sigma);
  std::vector<float> weights;
  for (int64_t offset = -reach; offset <= reach; ++offset)
    weights.push_back(
        static_cast<float>(std::exp(-0.5 * std::pow(static_cast<double>(offset) / sigma, 2))));
  const float total = std::accumulate(weights.begin(), weights.end(), 0.F);
  const int64_t period = std::max<int64_t>(1, 2 * length - 2);
  std::vector<float> blurred(values.size());
#pragma omp parallel for
  for (int64_t line = 0; line < std::ssize(values) / inner; ++line) {
    const int64_t place = line % length;
    for (int64_t offset = -reach; offset <= reach; ++offset) {
      const int64_t wrapped = std::abs(place + offset) % period;
      const float* source = &values[(line - place + std::min(wrapped, period - wrapped)) * inner];
      const float weight = weights[offset + reach] / total;
      for (int64_t at = 0; at < inner; ++at) blurred[line * inner + at] += weight * source[at];
    }
  }
  return blurred;
}

/// How much darker each pixel is than its surroundings, in the channel where that is least.
std::vector<float> darkness(const Picture& picture, double own_sigma, double surrounding_sigma) {
  const auto blurred = [&](double sigma) {
    std::vector<float> values(picture.rgb.begin(), picture.rgb.end());
    if (sigma == 0) return values;
    return blur_axis(blur_axis(values, picture.size.width, 3, sigma), picture.size.height,
                     int64_t{3} * picture.size.width, sigma);
  };
  const std::vector<float> own = blurred(own_sigma);
  const std::vector<float> around = blurred(surrounding_sigma);
  std::vector<float> least(picture.size.area(), 255);
  for (size_t at = 0; at < own.size(); ++at)
    least[at / 3] = std::clamp(around[at] - own[at], 0.F, least[at / 3]);
  return least;
}

/// The share of the pixels whose darkest and lightest channel pass the test.
double share_of(const Picture& picture, const auto& test) {
  int64_t count = 0;
  for (size_t at = 0; at < picture.rgb.size(); at += 3) {
    const auto [least, most] =
        std::minmax({picture.rgb[at], picture.rgb[at + 1], picture.rgb[at + 2]});
    count += test(least, most) ? 1 : 0;
  }
  return static_cast<double>(count) / static_cast<double>(picture.size.area());
}

}  // namespace

Picture canny(const Picture& picture, int low, int high) {
  enum class Edge : uint8_t { None, Weak, Strong };
  if (low > high) std::swap(low, high);
  const int64_t width = picture.size.width;
  const int64_t stride = width + 2;
  const std::vector<Gradient> gradients = gradients_of(picture);
  std::vector<Edge> edges(gradients.size());
  std::vector<int64_t> to_follow;
  for (int64_t at = 0; at < std::ssize(gradients); ++at) {
    if (gradients[at].size() <= low || !is_ridge(&gradients[at], stride)) continue;
    edges[at] = gradients[at].size() > high ? Edge::Strong : Edge::Weak;
    if (edges[at] == Edge::Strong) to_follow.push_back(at);
  }
  while (!to_follow.empty()) {
    const int64_t at = to_follow.back();
    to_follow.pop_back();
    for (const int64_t row : {at - stride, at, at + stride}) {
      for (const int64_t neighbour : {row - 1, row, row + 1}) {
        if (edges[neighbour] != Edge::Weak) continue;
        edges[neighbour] = Edge::Strong;
        to_follow.push_back(neighbour);
      }
    }
  }
  return grey_picture(picture.size, [&](int64_t at) {
    return edges[(at / width + 1) * stride + at % width + 1] == Edge::Strong ? 255 : 0;
  });
}

Picture line_art(const Picture& picture) {
  const std::vector<float> levels = darkness(picture, 0, 6);
  std::vector<float> lines;
  std::ranges::copy_if(levels, std::back_inserter(lines), [](float level) { return level > 8; });
  // The median line becomes mid-grey, unless all are faint.
  const auto middle = lines.begin() + std::ssize(lines) / 2;
  std::ranges::nth_element(lines, middle);
  const float usual = lines.empty() ? 16 : std::max(16.F, *middle);
  return grey_picture(picture.size,
                      [&](int64_t at) { return std::min(255.F, levels[at] / usual * 127); });
}

Picture scribble(const Picture& picture) {
  const std::vector<float> levels = darkness(picture, 0.5, 5);
  return grey_picture(picture.size, [&](int64_t at) { return levels[at] > 16 ? 255 : 0; });
}

bool is_drawing(const Picture& picture) {
  return share_of(picture, [](int least, int) { return least >= 160; }) > 0.6 &&
         !is_colourful(picture);
}

bool is_colourful(const Picture& picture) {
  return share_of(picture, [](int least, int most) { return most - least > 48; }) > 0.2;
}

Picture inverted(Picture picture) {
  for (uint8_t& level : picture.rgb) level = 255 - level;
  return picture;
}

}  // namespace overpaint
