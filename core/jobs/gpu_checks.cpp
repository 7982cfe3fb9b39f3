#include "jobs/gpu_checks.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>

#include <iomanip>
#include <nlohmann/json.hpp>

#include "backend/gpu.h"
#include "backend/kernel_check.h"
#include "base/errors.h"
#include "jobs/bench.h"
#include "nets/controlnet.h"
#include "nets/unet.h"
#include "nets/vae.h"
#include "runtime/component.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

/// The relative error of a whole network that rounding explains.
double network_tolerance(Precision precision) {
  if (precision == Precision::Fp32) return 1e-4;
  return precision == Precision::Fp16 ? 5e-3 : 5e-2;
}

/// The outer two levels of SD 1.5's UNet, which have its kinds of op and fit any card.
UNetConfig short_config() {
  UNetConfig config;
  config.timestep = {.width = 320};
  config.down = {{320, 8, {1}}, {640, 10, {1}}};
  config.up = {{640, 8, {1, 0}}, {320, 5, {0, 1}}};
  return config;
}

Graph short_unet(int64_t side) {
  return unet_graph(short_config(), {.batch = 2, .height = side, .width = side});
}

Graph short_controlnet(int64_t side) {
  ControlNetConfig config{short_config(), {}};
  config.encoder.up.clear();
  return controlnet_graph(config, {.height = side, .width = side});
}

Graph decoder(Size size) {
  const VaeConfig config{.widths = {128, 256, 512, 512}};
  return vae_decoder_graph(config, std::max(1, size.height / config.size_factor()),
                           std::max(1, size.width / config.size_factor()));
}

/// A graph with seeded weights, and its results for two sets of inputs on a target that is trusted.
class Comparison {
 public:
  Comparison(const Graph& graph, const Target& trusted)
      : Comparison({graph, seeded_weights(graph.weights(), 0)}, trusted) {}

  Comparison(std::pair<Graph, WeightSource> network, const Target& trusted)
      : graph_(std::move(network.first)), weights_(std::move(network.second)) {
    for (auto& [name, tensor] : weights_.tensors) {
      if (!tensor.read.quantised) tensor.read = [values = tensor.read()] { return values.clone(); };
    }
    inputs_ = {seeded_inputs(graph_, 0), seeded_inputs(graph_, 100)};
    expected_ = results_on(trusted, {});
  }

  /// Describes the target's error against the trusted results. Throws Error if it is too large.
  std::string check(const Target& target, std::optional<int64_t> allowance = {}) const {
    const double error = relative_error(results_on(target, allowance), expected_);
    const std::string detail = str("off by ", std::setprecision(2), error);
    if (error > network_tolerance(target.precision)) throw Error("", detail);
    return detail;
  }

 private:
  /// The second run of a UNet replays the CUDA graph that the first has captured.
  at::Tensor results_on(const Target& target, std::optional<int64_t> allowance) const {
    const auto backend = make_backend(target);
    Arena arena;
    Component component(weights_, target);
    const auto network = component.bind(std::make_shared<Plan>(compile(graph_, *backend)), *backend,
                                        arena, {}, allowance);
    std::vector<at::Tensor> results(inputs_.size());
    std::ranges::transform(inputs_, results.begin(), [&](const Tensors& inputs) {
      std::vector<at::Tensor> outputs;
      for (const auto& [name, output] : network->run(inputs, {}))
        outputs.push_back(output.flatten());
      return at::cat(outputs);
    });
    const Texts& fallbacks = backend->fallbacks();
    if (!fallbacks.empty()) throw Error("", join(fallbacks, " "));
    return at::cat(results);
  }

  Graph graph_;
  WeightSource weights_;
  std::vector<Tensors> inputs_;
  at::Tensor expected_;
};

void run_out_of_memory() {
  try {
    // Under WSL a smaller request could be met from the host's memory.
    gpu()->upload(at::ones({1}).expand({int64_t{1} << 42}));
  } catch (const std::exception& error) {
    if (!is_out_of_memory(error) || !gpu()->finish_work()) throw;
    return;
  }
  throw Error("the driver gave out 16 TiB of memory");
}

void break_a_capture() {
  const at::Tensor one = gpu()->upload(at::ones({1}));
  try {
    // Reading a value waits for the card, which a capture does not allow.
    gpu()->record([&] { one.add(1).item(); });
  } catch (const c10::Error&) {
    if (!gpu()->finish_work()) throw;
    return;
  }
  throw Error("a capture that waits for the card was accepted");
}

/// LibTorch compiles its rarer ops, such as this one, with NVRTC when they are first used.
std::string check_run_time_compiler() {
  const at::Tensor x = at::linspace(-2, 2, 100);
  const double error = relative_error(gpu()->upload(x).erfc(), x.erfc());
  if (error > kernel_tolerance(Precision::Fp32)) throw Error("off by ", error);
  return "";
}

/// Halves the size until LibTorch's own kernels, which take the most memory, have room for it.
Size fitting_size(Size size, const Target& eager) {
  const auto fits = [&] {
    const Plan plan = compile(decoder(size), *make_backend(eager));
    return 2 * plan.working_bytes + plan.weight_bytes < gpu()->free_bytes();
  };
  while (std::max(size.width, size.height) > 256 && !fits())
    size = {size.width / 2, size.height / 2};
  return size;
}

Json run_check(const std::string& name, const std::function<std::string()>& check,
               Observer& observer) {
  throw_if_cancelled(observer.stop());
  observer.progress({"check", name});
  const Stopwatch stopwatch;
  Json result{{"name", name}, {"passed", true}};
  try {
    result["detail"] = check();
  } catch (const std::exception& error) {
    result.update({{"passed", false}, {"detail", explain(error)}});
  }
  if (gpu()->finish_work()) gpu()->release_unused();
  result["seconds"] = stopwatch.seconds();
  return result;
}

}  // namespace

Json check_gpu(Request request, Observer& observer) {
  if (request.device == "cpu")
    throw InputError("The checks of --gpu need a device such as cuda:0.");
  request.device = request.device.value_or("cuda");
  const Targets chosen = choose_targets(request, observer);
  const c10::InferenceMode inference;
  const Size size = request.size.value_or(Size{2048, 2048});
  const int small_side = std::clamp(size.width, 32, 256);
  const Comparison step(short_unet(small_side / 8), {.eager = true});
  const Comparison decode(decoder({small_side / 2, small_side / 2}), {.eager = true});

  Json checks = Json::array();
  const auto add = [&](const std::string& name, const std::function<std::string()>& check) {
    checks.push_back(run_check(name, check, observer));
  };
  for (const Precision precision : {Precision::Fp16, Precision::Bf16, Precision::Fp32}) {
    if (precision == Precision::Bf16 && !gpu()->card().has_bf16()) continue;
    if (precision == Precision::Fp16 && !gpu()->card().has_sound_fp16()) continue;
    Target target = chosen.unet;
    target.precision = precision;
    add("a captured UNet step in " + name_of(precision), [&] { return step.check(target); });
  }
  add("a step with streamed weights", [&] { return step.check(chosen.unet, 0); });
  add("a step after memory has run out", [&] {
    run_out_of_memory();
    return step.check(chosen.unet);
  });
  add("a step after a failed capture", [&] {
    break_a_capture();
    return step.check(chosen.unet);
  });
  add("a ControlNet", [&] {
    return Comparison(short_controlnet(small_side / 8), {.eager = true}).check(chosen.unet);
  });
  add("the layers of a flow transformer",
      [&] { return Comparison(transformer_trial_graph(256), {.eager = true}).check(chosen.unet); });
  for (const BlockFormat format : {BlockFormat::Q80, BlockFormat::Q4K}) {
    add(str("a layer in ", name_of(format)), [&] {
      return Comparison(quantised_trial({.format = format}), {.eager = true}).check(chosen.unet);
    });
  }
  add("an op that is compiled at run time", check_run_time_compiler);
  add("a VAE decode in " + name_of(chosen.vae.precision), [&] { return decode.check(chosen.vae); });

  // A CPU would take minutes at this size, so LibTorch's own kernels on the card stand in for it.
  Target eager = chosen.vae;
  eager.eager = true;
  const Size large = gpu()->finish_work() ? fitting_size(size, eager) : size;
  add("a VAE decode at " + large.text(),
      [&] { return Comparison(decoder(large), eager).check(chosen.vae); });
  return checks;
}

}  // namespace overpaint
