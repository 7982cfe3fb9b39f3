#include "pipelines/unet_runner.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include "pipelines/recovery.h"

namespace overpaint {

UNetRunner::UNetRunner(const LoadedModel& model, Size size, const std::vector<Tensors>& passes,
                       const Work& work)
    : model_(model), size_(size), whole_passes_(passes), work_(work), passes_(passes) {
  ways_.push_back({false, Holding::All, ""});
  if (passes.front().at("context").size(0) > 1) {
    ways_.push_back({true, Holding::All, "takes its prompts and pictures in turn"});
  }
  if (model.target(Part::UNet).device == Device::Cuda) {
    ways_.push_back({true, Holding::WhatFits, "streams part of its weights from host memory"});
    ways_.push_back({true, Holding::Nothing, "streams all of its weights from host memory"});
  }
  size_t first = 0;
  while (first + 1 < ways_.size() && !fits(ways_[first])) ++first;
  if (first > 0) take_way(first, "Memory is short");
  attempt([] {});
}

at::Tensor UNetRunner::predict(const at::Tensor& latents, double timestep) {
  std::vector<at::Tensor> predictions;
  attempt([&] {
    predictions.clear();
    int64_t row = 0;
    for (Tensors inputs : passes_) {
      const int64_t batch = inputs.at("context").size(0);
      inputs["latents"] = batch == 1 ? latents.narrow(0, row % latents.size(0), 1)
                                     : latents.repeat({batch / latents.size(0), 1, 1, 1});
      inputs["timestep"] = at::full({batch, 1, 1, 1}, timestep, latents.options());
      predictions.push_back(
          networks_[predictions.size()]->queue(inputs, work_.stop()).at("prediction"));
      row += batch;
    }
  });
  return at::cat(predictions);
}

std::vector<Tensors> UNetRunner::passes_for(const Way& way) const {
  if (!way.in_turn) return whole_passes_;
  std::vector<Tensors> turns;
  for (const Tensors& pass : whole_passes_) {
    for (int64_t row = 0; row < pass.at("context").size(0); ++row) {
      for (auto& [name, input] : turns.emplace_back(pass)) input = input.narrow(0, row, 1);
    }
  }
  return turns;
}

GraphKey UNetRunner::key_of(const Tensors& pass) const {
  const at::Tensor& context = pass.at("context");
  return model_.unet_key(static_cast<int>(context.size(0)), size_,
                         static_cast<int>(context.size(2)));
}

bool UNetRunner::fits(const Way& way) const {
  return model_.fits(key_of(passes_for(way).back()), work_.observer, way.holding);
}

void UNetRunner::take_way(size_t index, const char* cause) {
  way_ = index;
  networks_.clear();
  passes_ = passes_for(ways_[way_]);
  const std::string& title = model_.runtime().residency.title(model_.unet_component());
  work_.observer.notice(str(cause, ", so the ", title, " ", ways_[way_].effect, "."));
}

void UNetRunner::attempt(const std::function<void()>& use) {
  const auto bind_and_use = [&] {
    // A load that fails drops the weights, which the networks bound before it must not keep.
    std::vector<std::shared_ptr<Network>> bound = std::exchange(networks_, {});
    for (size_t pass = bound.size(); pass < passes_.size(); ++pass) {
      const GraphKey key = key_of(passes_[pass]);
      const bool as_before = pass > 0 && key == key_of(passes_[pass - 1]);
      bound.push_back(
          as_before ? bound.back()
                    : model_.network(key, work_, LoadedModel::Use::Cached, ways_[way_].holding));
    }
    networks_ = std::move(bound);
    use();
  };
  const auto take_next = [&] {
    if (way_ + 1 == ways_.size()) return false;
    take_way(way_ + 1, "Memory ran out");
    return true;
  };
  const auto needed_bytes = [&] {
    return model_.needed_bytes(key_of(passes_.back()), work_.observer, ways_[way_].holding);
  };
  until_it_fits(model_, model_.unet_component(), work_, bind_and_use, {take_next, needed_bytes});
}

}  // namespace overpaint
