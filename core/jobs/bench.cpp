#include "jobs/bench.h"

#include <c10/core/InferenceMode.h>
#include <omp.h>

#include <nlohmann/json.hpp>

#include "backend/cpu/instruction_sets.h"
#include "base/system.h"
#include "models/catalogue.h"
#include "pipelines/loaded_model.h"
#include "sampling/noise.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

Tensors seeded_inputs(const Graph& graph) {
  Tensors inputs;
  for (const Node& node : graph.nodes) {
    const auto* input = node.as<op::Input>();
    if (!input) continue;
    const at::Tensor noise = Noise(inputs.size(), node.shape).draw();
    inputs[input->name] = input->exact ? noise.fill_(500) : noise;
  }
  return inputs;
}

/// Keeps the network's inputs and outputs in `record`, under `name`.
Json time_runs(Network& network, const std::string& name, int repeats, Tensors& record,
               const std::stop_token& stop) {
  Tensors tensors = seeded_inputs(network.plan().graph);
  tensors.merge(network.run(tensors, stop));
  for (const auto& [key, tensor] : tensors) record[(name + ".").append(key)] = tensor;

  std::vector<double> runs;
  for (int run = 0; run < repeats; ++run) {
    const Stopwatch stopwatch;
    network.run(tensors, stop);
    runs.push_back(stopwatch.seconds());
  }
  std::vector<double> sorted = runs;
  std::ranges::sort(sorted);
  return {{"seconds", (sorted[(repeats - 1) / 2] + sorted[repeats / 2]) / 2}, {"runs", runs}};
}

}  // namespace

Json bench(const BenchOptions& options, Observer& observer) {
  const Target target = choose_target(options.request, observer);
  const c10::InferenceMode inference;
  const bool seeded = !options.architecture.empty();
  const std::string name =
      seeded ? options.architecture : options.request.model.value_or(default_model(target.device));
  LoadedModel model(
      std::make_shared<const Model>(seeded ? seeded_model(published_architecture(name))
                                           : open_model(name, observer)),
      target);
  const int side = model.architecture().native_side();
  const int reduction = model.architecture().vae.reduction();
  const Size asked = options.request.size.value_or(Size{side, side});
  const Size size{std::max(1, asked.width / reduction), std::max(1, asked.height / reduction)};

  Stages stages;
  const Work work{observer, stages};
  Tensors record;
  const Json step =
      time_runs(model.unet(2, size, work), "step", options.repeats, record, work.stop());
  const Json decode =
      time_runs(model.vae_decoder(size, work), "decode", options.repeats, record, work.stop());
  if (!options.tensors.empty()) save_safetensors(options.tensors, record);
  return {{"model", name},
          {"size", Size{size.width * reduction, size.height * reduction}.text()},
          {"device", name_of(target.device)},
          {"dtype", name_of(target.precision)},
          {"eager", target.eager},
          {"instruction_set", cpu::best_instruction_set().name},
          {"threads", omp_get_max_threads()},
          {"load_seconds", stages["load"].seconds},
          {"step", step},
          {"decode", decode},
          {"peak_host_memory", peak_resident_bytes()}};
}

}  // namespace overpaint
