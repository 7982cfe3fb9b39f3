#include "jobs/bench.h"

#include <c10/core/InferenceMode.h>
#include <omp.h>

#include <nlohmann/json.hpp>

#include "backend/cpu/instruction_sets.h"
#include "backend/gpu.h"
#include "base/errors.h"
#include "base/system.h"
#include "models/family.h"
#include "models/prompt_encoding.h"
#include "pipelines/loaded_model.h"
#include "pipelines/resolve.h"
#include "protocol/reply_json.h"
#include "sampling/noise.h"
#include "settings/settings.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

/// Times the network, and stores its inputs and outputs in `record`, under `name`. The inputs that
/// are not among `tensors` are seeded.
Json time_runs(const Lease& network, const std::string& name, int repeats, Tensors& record,
               const Target& target, const std::stop_token& stop, Tensors tensors = {}) {
  tensors.merge(seeded_inputs(network->plan().graph, 0));
  tensors.merge(network->run(tensors, stop));
  for (const auto& [key, tensor] : tensors) record[(name + ".").append(key)] = tensor;
  for (auto& [key, tensor] : tensors) tensor = tensor.to(tensor_options(target).device());
  const auto run_once = [&] {
    network->queue(tensors, stop);
    if (target.device == Device::Cuda && !gpu()->finish_work()) throw Error("The GPU has failed.");
  };
  // Moving the inputs to the GPU invalidates the values cached from them, so warm up again.
  if (target.device == Device::Cuda) run_once();

  std::vector<double> runs;
  for (int run = 0; run < repeats; ++run) {
    const Stopwatch stopwatch;
    run_once();
    runs.push_back(stopwatch.seconds());
  }
  std::vector<double> sorted = runs;
  std::ranges::sort(sorted);
  return {{"seconds", (sorted[(repeats - 1) / 2] + sorted[repeats / 2]) / 2}, {"runs", runs}};
}

/// A transformer's rotations and masks must be real ones, so it gets a prompt of seeded states.
Tensors seeded_conditioning(const Model& model, const GraphShape& shape) {
  if (!model.language_encoder) return {};
  const at::Tensor states = Noise(0, {1, 1, shape.tokens, model.capabilities.context_width}).draw();
  Tensors inputs =
      model.conditioning({{{{"states", states}}, shape.tokens}, false, {}, shape.size}).inputs;
  for (auto& [name, input] : inputs) input = input.repeat({shape.batch, 1, 1, 1});
  return inputs;
}

}  // namespace

Tensors seeded_inputs(const Graph& graph, uint64_t seed) {
  Tensors inputs;
  for (const Node& node : graph.nodes) {
    const auto* input = node.as<op::Input>();
    if (!input) continue;
    const at::Tensor noise = Noise(seed + inputs.size(), node.shape).draw();
    inputs[input->name] = input->exact ? noise.fill_(500 + static_cast<double>(seed)) : noise;
  }
  return inputs;
}

Json bench(const Request& request, const BenchOptions& options, Observer& observer) {
  Targets targets = choose_targets(request, observer);
  const Target& target = targets.unet;
  const c10::InferenceMode inference;
  const bool seeded = !options.architecture.empty();
  const std::string name =
      seeded ? options.architecture : request.model.value_or(default_model(target.device));
  Request named;
  named.model = name;
  fill_unset(named, request);
  Runtime runtime{Residency()};
  runtime.plans.choose_tuning(request);
  const std::shared_ptr<const Model> opened =
      seeded ? seeded_model(name) : open_model(named, observer);
  if (opened->capabilities.overflows_fp16) targets = without_default_fp16(targets, request);
  const LoadedModel model(opened, targets, runtime);
  model.model().require_vae();
  runtime.declare(model.networks());
  const Capabilities& capabilities = model.capabilities();
  const Size size = choose_size(request.size, std::nullopt, capabilities, observer);

  Stages stages;
  const JobContext job{observer, stages};
  Tensors record;
  const GraphShape step_shape{size, capabilities.has(Feature::Guidance) ? 2 : 1,
                              capabilities.prompt_tokens};
  const Json step = time_runs(model.denoiser().bind(step_shape, job), "step", options.repeats,
                              record, target, job.stop(), seeded_conditioning(*opened, step_shape));
  Json decode = {{"seconds", 0}, {"runs", Json::array()}};
  for (const ManagedNetwork& decoder : model.networks(NetworkRole::VaeDecoder))
    decode =
        time_runs(decoder.bind({size}, job), "decode", options.repeats, record, target, job.stop());
  runtime.residency.report_fallbacks(observer);
  if (!options.tensors.empty()) save_safetensors(options.tensors, record);
  return {{"model", name},
          {"size", size.text()},
          {"device", device_name(target)},
          {"dtype", name_of(target.precision)},
          {"vae_dtype", name_of(targets.vae.precision)},
          {"hardware", runtime.residency.backend(target).hardware()},
          {"eager", target.eager},
          {"instruction_set", cpu::best_instruction_set().name},
          {"threads", omp_get_max_threads()},
          {"load_seconds", stages["load"].seconds},
          {"graphs", runtime.plans.take_uses()},
          {"fallbacks", runtime.residency.fallbacks()},
          {"step_batch", step_shape.batch},
          {"step", step},
          {"decode", decode},
          {"peak_gpu_memory",
           gpu() ? std::max(stages["load"].gpu_memory.peak, gpu()->take_memory().peak) : 0},
          {"peak_host_memory", peak_resident_bytes()}};
}

}  // namespace overpaint
