#include "families/stable_diffusion/checkpoint/prediction.h"

#include <ATen/ops/full.h>

#include "backend/reference/reference.h"
#include "base/errors.h"

namespace overpaint::stable_diffusion {
namespace {

/// A1111's test: at the last timestep an epsilon model returns about what it was given, and a
/// v-prediction model much less. No more than one layer's weights are in memory at a time.
bool trial_shows_velocity(const StableDiffusion& model, Observer& observer) {
  observer.progress({"load", "the UNet, to find its prediction type"});
  constexpr double kLevel = 0.5;
  const Graph graph = unet_graph(model.architecture.unet, {.tokens = 2});
  PackedWeights weights(model.weights.at("unet"));
  std::vector<at::Tensor> values;
  for (const Node& node : graph.nodes) {
    throw_if_cancelled(observer.stop());
    if (const auto* input = node.as<op::Input>()) {
      values.push_back(at::full(node.shape.sizes(), input->name == "timestep" ? 999 : kLevel));
      continue;
    }
    std::vector<at::Tensor> operands(node.inputs.size());
    std::ranges::transform(node.inputs, operands.begin(), [&](NodeId id) { return values[id]; });
    reference_kernel(node, at::kFloat, weights)({operands, values.emplace_back(), {}});
    weights.clear();
  }
  return values[graph.outputs.at("prediction")].mean().item<double>() - kLevel < -1;
}

}  // namespace

void detect_prediction(StableDiffusion& model, const fs::path& path,
                       std::optional<Prediction> in_sidecar, const WeightSource& rest,
                       Observer& observer) {
  const auto decide = [&](bool velocity, const std::string& basis) {
    model.diffusion.prediction = velocity ? Prediction::Velocity : Prediction::Epsilon;
    model.diffusion.zero_terminal_snr = velocity && rest.has("ztsnr");
    model.prediction_basis = basis;
  };
  const std::string noted = rest.note("modelspec.prediction_type");
  const Architecture& architecture = model.architecture;

  if (in_sidecar) return decide(in_sidecar == Prediction::Velocity, path.stem().string() + ".yaml");
  if (rest.has("v_pred")) return decide(true, "the v_pred marker");
  if (!noted.empty()) return decide(noted.starts_with('v'), "its metadata");
  if (architecture.variant == Variant::Sd2 && !architecture.inpaints() && !model.is_turbo) {
    return decide(trial_shows_velocity(model, observer), "a trial run of its UNet");
  }
  decide(architecture.upscales(), "what is usual for its kind");
}

}  // namespace overpaint::stable_diffusion
