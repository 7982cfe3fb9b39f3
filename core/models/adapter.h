// Small networks on unscaled latents, in the layouts that city96 publishes.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include "protocol/observer.h"
#include "weights/source.h"

namespace overpaint {

class Adapter {
 public:
  /// An interposer turns one VAE's latents into another's, and an upscaler enlarges them.
  enum class Kind : uint8_t { Interposer, Upscaler };
  using Weights = std::map<std::string, at::Tensor>;

  struct Training {
    double dropout;
    at::Generator noise;
  };

  /// `read` and `open` throw InputError unless the file is an adapter of that kind.
  static Adapter read(const WeightSource& file, Kind kind);
  static Adapter open(const std::string& name, Kind kind, Observer& observer);
  static Adapter untrained(Kind kind, int64_t in_channels, int64_t out_channels, uint64_t seed);

  /// Takes and returns NCHW. In training, the batch norms' running statistics are updated.
  at::Tensor run(const at::Tensor& latents, int64_t height, int64_t width,
                 const Training* training = nullptr) const;

  /// Takes and returns NHWC, with no gradient. Throws InputError if the channel counts do not fit.
  at::Tensor convert(const at::Tensor& latents, const Shape& result) const;

  /// The trainable weights, without the batch norms' running statistics.
  Weights parameters() const;
  void move_to(c10::Device device);
  void save(const fs::path& path) const;

 private:
  enum class Layout : uint8_t { Interposer4, Interposer3, Upscaler2 };
  class Pass;

  Adapter(Layout layout, std::string origin) : layout_(layout), origin_(std::move(origin)) {}
  std::vector<Weight> shapes(int64_t width) const;

  Layout layout_;
  std::string origin_;
  int64_t in_channels_ = 0;
  int64_t out_channels_ = 0;
  Weights weights_;
};

}  // namespace overpaint
