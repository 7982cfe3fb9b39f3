#include "runtime/tuner.h"

#include "backend/gpu.h"
#include "backend/kernel_check.h"
#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

/// A smaller gain over the default kernel may be noise.
constexpr double kLeastGain = 1.03;
/// A kernel that is this many times slower than the best is not timed again.
constexpr double kMostSlowdown = 1.4;
constexpr double kLeastTimedSeconds = 0.004;

double time_kernel(KernelTrial& trial, const Kernel& kernel, Device device) {
  for (int runs = 1;; runs *= 4) {
    const Stopwatch stopwatch;
    for (int run = 0; run < runs; ++run) trial.run(kernel);
    if (device == Device::Cuda && !gpu()->finish_work()) throw Error("The GPU has failed.");
    if (const double seconds = stopwatch.seconds(); seconds >= kLeastTimedSeconds)
      return seconds / runs;
  }
}

}  // namespace

Graph isolate(const Graph& graph, const Node& node) {
  Graph alone;
  Node copy = node;
  for (NodeId& input : copy.inputs) {
    const NodeId id = alone.nodes.size();
    const bool is_exact = id == node.info().exact_input;
    alone.nodes.push_back(
        {op::Input{str("input ", id), is_exact}, {}, graph.nodes[input].shape, node.block});
    input = id;
  }
  alone.outputs["output"] = alone.nodes.size();
  alone.nodes.push_back(std::move(copy));
  return alone;
}

Tuning::Record search_kernels(const Graph& dispatch, const Backend& backend, int rounds,
                              Observer& observer) {
  const Node& node = dispatch.nodes.back();
  const Target& target = backend.target();
  KernelTrial trial(dispatch, node, target);
  Tuning::Record record{backend.choose(node), backend.conditions(), {}};
  Texts names = backend.candidates(node);
  names.emplace_back(kReferenceKernel);

  std::map<std::string, Kernel> kernels;
  for (const std::string& name : names) {
    throw_if_cancelled(observer.stop());
    if (!backend.can_run(node, name)) continue;
    Kernel kernel = backend.bind(node, name, trial.weights());
    const double error = trial.error_of(kernel);
    if (error <= kernel_tolerance(target.precision) || name == kReferenceKernel) {
      kernels[name] = std::move(kernel);
      record.seconds[name] = std::numeric_limits<double>::infinity();
    } else {
      observer.notice(str("The kernel ", name, " is off by ", error, " on ",
                          dispatch_name(dispatch, node, target.precision), ", and is left out."));
    }
  }

  const auto fastest = [&] {
    return *std::ranges::min_element(record.seconds, {},
                                     [](const auto& one) { return one.second; });
  };
  // The kernels take turns, so that a busy moment does not spoil all of one kernel's timings.
  for (int round = 0; round < rounds; ++round) {
    for (auto& [name, seconds] : record.seconds) {
      throw_if_cancelled(observer.stop());
      if (round > 0 && name != record.kernel && seconds > kMostSlowdown * fastest().second)
        continue;
      seconds = std::min(seconds, time_kernel(trial, kernels[name], target.device));
    }
  }
  const auto usual = record.seconds.find(record.kernel);
  if (usual == record.seconds.end() || usual->second > kLeastGain * fastest().second)
    record.kernel = fastest().first;
  return record;
}

}  // namespace overpaint
