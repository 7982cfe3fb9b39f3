#include "pipelines/denoiser_runner.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include "runtime/recovery.h"

namespace overpaint {

DenoiserRunner::DenoiserRunner(const ManagedNetwork& network, Size size,
                               const std::vector<Conditioning>& passes, const JobContext& job,
                               const DenoiserRunner* like)
    : network_(network), size_(size), whole_passes_(passes), job_(job), passes_(passes) {
  strategies_.push_back({false, Offload::None, ""});
  if (passes.front().batch > 1) {
    strategies_.push_back({true, Offload::None, "takes its prompts and pictures in turn"});
  }
  if (network.target().device == Device::Cuda) {
    strategies_.push_back({true, Offload::Partial, "streams part of its weights from host memory"});
    strategies_.push_back({true, Offload::Full, "streams all of its weights from host memory"});
  }
  size_t first = like ? like->strategy_ : 0;
  while (first + 1 < strategies_.size() && !fits(strategies_[first])) ++first;
  if (first > 0) switch_to(first, "Memory is short");
  with_leases([] {});
}

void DenoiserRunner::set_passes(const std::vector<Conditioning>& passes) {
  whole_passes_ = passes;
  const std::vector<Conditioning> before =
      std::exchange(passes_, passes_for(strategies_[strategy_]));
  const auto shape = std::bind_front(&DenoiserRunner::shape_of, this);
  if (!std::ranges::equal(before, passes_, {}, shape, shape)) leases_.clear();
}

Tensors DenoiserRunner::run(const at::Tensor& latents, double timestep, const Tensors& more) {
  std::map<std::string, std::vector<at::Tensor>> by_pass;
  with_leases([&] {
    by_pass.clear();
    int64_t row = 0;
    for (size_t pass = 0; pass < passes_.size(); ++pass) {
      const int64_t batch = passes_[pass].batch;
      Tensors inputs = passes_[pass].inputs;
      inputs["latents"] = batch == 1 ? latents.narrow(0, row % latents.size(0), 1)
                                     : latents.repeat({batch / latents.size(0), 1, 1, 1});
      inputs["timestep"] = at::full({batch, 1, 1, 1}, timestep, latents.options());
      for (const auto& [name, input] : more)
        inputs[name] =
            input.size(0) == 1 ? input.expand({batch, -1, -1, -1}) : input.narrow(0, row, batch);
      for (const auto& [name, output] : leases_[pass]->queue(inputs, job_.stop()))
        by_pass[name].push_back(output);
      row += batch;
    }
  });
  Tensors outputs;
  for (const auto& [name, parts] : by_pass)
    outputs[name] = parts.size() == 1 ? parts.front() : at::cat(parts);
  return outputs;
}

std::map<std::string, Shape> DenoiserRunner::input_shapes() const {
  std::map<std::string, Shape> shapes;
  for (const Lease& lease : leases_) {
    for (const Node& node : lease->plan().graph.nodes) {
      if (const auto* input = node.as<op::Input>()) shapes[input->name] = node.shape;
    }
  }
  return shapes;
}

std::vector<Conditioning> DenoiserRunner::passes_for(const Strategy& strategy) const {
  if (!strategy.splits_batch) return whole_passes_;
  std::vector<Conditioning> singles;
  for (const Conditioning& pass : whole_passes_) {
    for (int row = 0; row < pass.batch; ++row) {
      singles.push_back({pass.inputs, 1, pass.tokens, pass.extras});
      for (auto& [name, input] : singles.back().inputs) input = input.narrow(0, row, 1);
    }
  }
  return singles;
}

bool DenoiserRunner::fits(const Strategy& strategy) const {
  return network_.fits(shape_of(passes_for(strategy).back()), job_.observer, strategy.offload);
}

void DenoiserRunner::switch_to(size_t strategy, const char* cause) {
  strategy_ = strategy;
  leases_.clear();
  passes_ = passes_for(strategies_[strategy]);
  job_.observer.notice(
      str(cause, ", so the ", network_.spec().title, " ", strategies_[strategy].effect, "."));
}

void DenoiserRunner::with_leases(const std::function<void()>& use) {
  const auto bind_and_use = [&] {
    // A load that fails drops the weights, so the leases from before it must not be kept.
    std::vector<Lease> bound = std::exchange(leases_, {});
    for (size_t pass = bound.size(); pass < passes_.size(); ++pass) {
      const GraphShape shape = shape_of(passes_[pass]);
      const bool as_before = pass > 0 && shape == shape_of(passes_[pass - 1]);
      bound.push_back(
          as_before ? bound.back()
                    : network_.bind(shape, job_, Caching::Keep, strategies_[strategy_].offload));
    }
    leases_ = std::move(bound);
    use();
  };
  const auto try_next = [&] {
    if (strategy_ + 1 == strategies_.size()) return false;
    switch_to(strategy_ + 1, "Memory ran out");
    return true;
  };
  const auto needed_bytes = [&] {
    return network_.needed_bytes(shape_of(passes_.back()), job_.observer,
                                 strategies_[strategy_].offload);
  };
  until_it_fits(network_, job_, bind_and_use, {try_next, needed_bytes});
}

}  // namespace overpaint
