#include "sampling/noise.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/PhiloxRNGEngine.h>
#include <ATen/ops/empty.h>

#include <numbers>

namespace overpaint {
namespace {

/// On a card each element has a Philox stream of its own, and takes that stream's first normal.
float nvidia_normal(uint64_t seed, uint32_t draw, int64_t element) {
  at::Philox4_32 philox(seed, element, draw);
  const double radius = std::sqrt(-2 * std::log((philox() + 0.5) * 0x1p-32));
  return static_cast<float>(radius * std::sin(2 * std::numbers::pi * (philox() + 0.5) * 0x1p-32));
}

}  // namespace

Noise::Noise(uint64_t seed, Shape shape, Profile profile, uint64_t seed_step)
    : seed_(seed), seed_step_(seed_step), shape_(shape) {
  for (int64_t index = 0; profile == Profile::Diffusers && index < shape.batch; ++index) {
    generators_.push_back(at::detail::createCPUGenerator(seed + index * seed_step));
  }
}

at::Tensor Noise::draw(std::optional<int64_t> channels) {
  // Other tools fill their tensors in NCHW order.
  const at::Tensor noise =
      at::empty({shape_.batch, channels.value_or(shape_.channels), shape_.height, shape_.width});
  for (int64_t index = 0; index < shape_.batch; ++index) {
    const at::Tensor picture = noise[index];
    if (!generators_.empty()) {
      picture.normal_(0, 1, generators_[index]);
      continue;
    }
    auto* values = picture.data_ptr<float>();
    for (int64_t element = 0; element < picture.numel(); ++element) {
      values[element] = nvidia_normal(seed_ + index * seed_step_, draws_, element);
    }
  }
  ++draws_;
  return noise.permute({0, 2, 3, 1}).contiguous();
}

Noise Noise::clone() const {
  Noise copy = *this;
  for (at::Generator& generator : copy.generators_) generator = generator.clone();
  return copy;
}

at::Tensor mix_noise(const at::Tensor& first, const at::Tensor& second, double fraction) {
  const auto unit = [](const at::Tensor& x) { return x.div(x.norm(2, {1}, true)); };
  // Equal or opposite columns have no plane to turn in, and are mixed along a line in effect.
  const at::Tensor angle = unit(first).mul(unit(second)).sum(1, true).clamp(-0.9999, 0.9999).acos();
  return first.mul(angle.mul(1 - fraction).sin())
      .add(second.mul(angle.mul(fraction).sin()))
      .div(angle.sin());
}

}  // namespace overpaint
