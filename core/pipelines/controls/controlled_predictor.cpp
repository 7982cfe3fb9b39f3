#include "pipelines/controls/controlled_predictor.h"

#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "base/strings.h"

namespace overpaint {
namespace {

/// Every mode but the usual one weakens the fine residuals, which come first.
double residual_weight(const std::string& mode, size_t index, size_t count) {
  const auto from_last = static_cast<double>(count - 1 - index);
  if (mode == "guess") return std::pow(0.1, from_last / static_cast<double>(count - 1));
  return mode == "balanced" ? 1 : std::pow(0.825, from_last);
}

PromptSchedule::Passes without_extras(PromptSchedule::Passes passes) {
  for (Conditioning& pass : passes) pass.extras = {};
  return passes;
}

}  // namespace

ControlledPredictor::ControlledPredictor(const LoadedModel& model, const ResolvedRequest& request,
                                         Size tile, const PromptSchedule& prompts,
                                         const ControlInputs& controls, const JobContext& job)
    : request_(request),
      prompts_(prompts),
      inputs_(controls),
      format_(model.latent_format()),
      tile_(tile),
      is_guided_(model.capabilities().uses_negative_prompt(request.guidance)),
      uses_deep_cache_(request.uses_deep_cache && model.capabilities().has(Feature::DeepCache)),
      zero_(at::zeros({1, 1, 1, 1}, tensor_options(model.denoiser().target()).dtype(at::kFloat))),
      one_(zero_.add(1)),
      deep_cache_(request) {
  for (const ControlInputs::Hint& hint : controls.hints)
    controls_.push_back({&hint, hint.features.to(zero_),
                         std::make_unique<DenoiserRunner>(hint.control->network, tile,
                                                          without_extras(passes()), job)});
  input_shapes_ = denoiser_.emplace(model.denoiser(), tile, passes_with(DeepFeatures::Output), job)
                      .input_shapes();
  if (uses_deep_cache_)
    shallow_.emplace(model.denoiser(), tile, passes_with(DeepFeatures::Input), job, &*denoiser_);
}

PromptSchedule::Passes ControlledPredictor::passes_with(DeepFeatures use) const {
  PromptSchedule::Passes all = passes();
  for (Conditioning& pass : all) {
    if (uses_deep_cache_) pass.extras.deep_features = use;
  }
  return all;
}

void ControlledPredictor::set_step(const Step& step) {
  // A second-order sampler also asks between two steps, which counts as the earlier one.
  const std::vector<Step>& steps = request_.schedule.steps;
  const PromptSchedule::Passes* before = &passes();
  step_ = std::max<ptrdiff_t>(
              1, std::ranges::count_if(
                     steps, [&](const Step& each) { return each.sigma >= step.sigma; })) -
          1;
  if (&passes() == before) return;
  for (const Control& control : controls_) control.runner->set_passes(without_extras(passes()));
  denoiser_->set_passes(passes_with(DeepFeatures::Output));
  if (shallow_) shallow_->set_passes(passes_with(DeepFeatures::Input));
  deep_cache_.clear();
}

at::Tensor ControlledPredictor::predict(const at::Tensor& latents, double timestep,
                                        TileCorner corner) {
  if (const std::optional<Tensors> reused = deep_cache_.inputs_at(step_, timestep))
    return shallow_->run(latents, timestep, *reused).at("prediction");
  Tensors inputs = control_inputs(latents, timestep, corner);
  const Tensors outputs = denoiser_->run(latents, timestep, inputs);
  if (shallow_) deep_cache_.store(step_, timestep, std::move(inputs), outputs.at("deep_features"));
  return outputs.at("prediction");
}

Tensors ControlledPredictor::control_inputs(const at::Tensor& latents, double timestep,
                                            TileCorner corner) {
  Tensors more;
  for (const Control& control : controls_) {
    if (acts(control.hint->control->range)) add_residuals(control, latents, timestep, corner, more);
  }
  const auto set_inputs = [&](const std::string& prefix, const auto& value_for) {
    for (auto input = input_shapes_.lower_bound(prefix);
         input != input_shapes_.end() && input->first.starts_with(prefix); ++input) {
      const Shape& shape = input->second;
      more.emplace(input->first,
                   value_for(shape).expand({1, shape.height, shape.width, shape.channels}));
    }
  };
  set_inputs("residual.", [&](const Shape&) { return zero_; });
  for (size_t index = 0; const at::Tensor& mask : inputs_.region_masks)
    set_inputs(region_mask_prefix(index++),
               [&](const Shape& shape) { return scaled_mask(mask, corner, shape); });
  for (size_t index = 0; const ControlInputs::PicturePrompt& picture : inputs_.pictures) {
    set_inputs(picture_mask_prefix(index++), [&](const Shape& shape) {
      if (!acts(picture.range)) return zero_;
      // diffusers scales an IP-Adapter's mask with this filter.
      return picture.mask.defined() ? scaled_mask(picture.mask, corner, shape, /*is_bicubic=*/true)
                                    : one_;
    });
  }
  return more;
}

void ControlledPredictor::add_residuals(const Control& control, const at::Tensor& latents,
                                        double timestep, TileCorner corner, Tensors& sums) {
  const OpenControl& open = *control.hint->control;
  Tensors inputs{{"features", control.features.narrow(1, corner.first, latents.size(1))
                                  .narrow(2, corner.second, latents.size(2))}};
  if (open.control.types > 0)
    inputs["types"] =
        at::arange(open.control.types, zero_.options()).eq(open.type).view({1, 1, 1, -1});
  // An inpainting model's further channels are not the ControlNet's.
  const Tensors residuals =
      control.runner->run(latents.narrow(3, 0, format_.channels), timestep, inputs);

  const std::string mode = open.record.value_or<std::string>("mode", "balanced");
  for (size_t index = 0; index < residuals.size(); ++index) {
    const std::string name = str("residual.", index);
    const at::Tensor& residual = residuals.at(name);
    if (open.control.pools_globally) residual.copy_(residual.mean({1, 2}, true));
    const double weight = open.record.value_or("strength", 1.) *
                          (open.control.pools_globally && mode == "guess"
                               ? 1
                               : residual_weight(mode, index, residuals.size()));
    if (weight != 1) residual.mul_(weight);
    if (is_guided_ && (mode == "guess" || mode == "control" || open.control.pools_globally))
      residual.chunk(2).front().zero_();
    if (control.hint->mask.defined())
      residual.mul_(scaled_mask(control.hint->mask, corner, input_shapes_.at(name)));
    if (const auto [sum, is_first] = sums.emplace(name, residual); !is_first)
      sum->second.add_(residual);
  }
}

const at::Tensor& ControlledPredictor::scaled_mask(const at::Tensor& mask, TileCorner corner,
                                                   const Shape& shape, bool is_bicubic) {
  at::Tensor& scaled = masks_[{mask.const_data_ptr(), corner, shape.height, shape.width}];
  if (scaled.defined()) return scaled;
  const at::Tensor part = mask.narrow(1, corner.first * format_.size_factor, tile_.height)
                              .narrow(2, corner.second * format_.size_factor, tile_.width)
                              .permute({0, 3, 1, 2})
                              .contiguous();
  const std::array size{shape.height, shape.width};
  scaled =
      (is_bicubic ? at::upsample_bicubic2d(part, size, false) : at::adaptive_avg_pool2d(part, size))
          .permute({0, 2, 3, 1})
          .to(zero_);
  return scaled;
}

}  // namespace overpaint
