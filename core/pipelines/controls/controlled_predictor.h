#pragma once

#include "pipelines/conditioner.h"
#include "pipelines/controls/control_inputs.h"
#include "pipelines/deep_cache.h"
#include "pipelines/denoiser_runner.h"
#include "pipelines/loaded_model.h"
#include "runtime/tiling.h"

namespace overpaint {

/// Runs a model's denoiser on one tile, after the ControlNets that act at the step. The arguments
/// must outlive it.
class ControlledPredictor {
 public:
  ControlledPredictor(const LoadedModel& model, const ResolvedRequest& request, Size tile,
                      const PromptSchedule& prompts, const ControlInputs& controls,
                      const JobContext& job);

  /// Says which of the schedule's steps the next predictions belong to.
  void set_step(const Step& step);
  /// `corner` is the tile's top and left, in latents.
  at::Tensor predict(const at::Tensor& latents, double timestep, TileCorner corner);

 private:
  struct Control {
    const ControlInputs::Hint* hint;
    at::Tensor features;
    std::unique_ptr<DenoiserRunner> runner;
  };

  bool acts(StepRange range) const { return range.contains(step_, request_.schedule.steps.size()); }
  const PromptSchedule::Passes& passes() const {
    return prompts_.at(step_, request_.schedule.steps.size());
  }
  /// The inputs that controls and regions give the denoiser.
  Tensors control_inputs(const at::Tensor& latents, double timestep, TileCorner corner);
  PromptSchedule::Passes passes_with(DeepFeatures use) const;
  void add_residuals(const Control& control, const at::Tensor& latents, double timestep,
                     TileCorner corner, Tensors& sums);
  /// The tile's part of a mask, at the height and width of `shape`, on the device.
  const at::Tensor& scaled_mask(const at::Tensor& mask, TileCorner corner, const Shape& shape,
                                bool is_bicubic = false);

  const ResolvedRequest& request_;
  const PromptSchedule& prompts_;
  const ControlInputs& inputs_;
  const LatentFormat& format_;
  Size tile_;
  bool is_guided_;
  bool uses_deep_cache_;
  /// These are made once, because a network notices a new constant input by its memory.
  at::Tensor zero_;
  at::Tensor one_;
  std::map<std::tuple<const void*, TileCorner, int64_t, int64_t>, at::Tensor> masks_;

  std::vector<Control> controls_;
  /// It is made after the ControlNets, so that it fits itself into the memory that they leave.
  std::optional<DenoiserRunner> denoiser_;
  /// With DeepCache: the denoiser's outer layers, and what they take from its last whole run.
  std::optional<DenoiserRunner> shallow_;
  DeepCache deep_cache_;
  std::map<std::string, Shape> input_shapes_;
  size_t step_ = 0;
};

}  // namespace overpaint
