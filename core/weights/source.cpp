#include "weights/source.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "base/errors.h"

namespace overpaint {
namespace {

/// Files differ in whether a 1x1 convolution keeps its last two axes.
std::vector<int64_t> without_unit_tail(std::vector<int64_t> shape) {
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  return shape;
}

at::Tensor seeded_tensor(const Weight& weight, uint64_t seed) {
  const at::Generator generator =
      at::detail::createCPUGenerator(seed + std::hash<std::string>()(weight.name));
  at::Tensor tensor = at::empty(weight.shape);
  if (tensor.dim() == 1) {
    const double centre = weight.name.ends_with("weight") ? 1 : 0;
    return tensor.uniform_(centre - 0.2, centre + 0.2, generator);
  }
  const double bound = std::sqrt(2.0 / static_cast<double>(tensor[0].numel()));
  return tensor.uniform_(-bound, bound, generator);
}

}  // namespace

void WeightSource::require(const std::vector<Weight>& weights) const {
  std::vector<std::string> missing;
  for (const Weight& weight : weights) {
    const auto found = tensors.find(weight.name);
    if (found == tensors.end()) {
      missing.push_back(weight.name);
    } else if (without_unit_tail(found->second.shape) != without_unit_tail(weight.shape)) {
      throw InputError("The tensor ", weight.name, " in ", origin, " has the shape [",
                       join(found->second.shape), "], but the model's configuration needs [",
                       join(weight.shape), "].");
    }
  }
  if (!missing.empty()) {
    throw InputError("The weights in ", origin, " lack ", missing.size(), " of the ",
                     weights.size(), " tensors that the model's configuration needs, such as ",
                     missing.front(), ".");
  }
}

at::Tensor WeightSource::read(const Weight& weight) const {
  require({weight});
  return tensors.at(weight.name).read().reshape(weight.shape);
}

void WeightSource::rename(const std::function<std::string(std::string)>& new_name) {
  std::map<std::string, StoredTensor> renamed;
  for (auto& [name, tensor] : tensors) renamed.emplace(new_name(name), std::move(tensor));
  tensors = std::move(renamed);
}

WeightSource seeded_weights(const std::vector<Weight>& weights, uint64_t seed) {
  WeightSource source{str("seed ", seed), {}};
  for (const Weight& weight : weights) {
    source.tensors[weight.name] = {weight.shape, [=] { return seeded_tensor(weight, seed); }};
  }
  return source;
}

}  // namespace overpaint
