#pragma once

#include "models/controls.h"
#include "models/model.h"
#include "vision/depth_estimator.h"
#include "vision/image_encoder.h"

namespace overpaint {

/// The share of the steps in which a control acts.
struct StepRange {
  double start = 0;
  double end = 1;

  /// diffusers' rule, for step `index` of the `count` that run.
  bool contains(size_t index, size_t count) const {
    const auto steps = static_cast<double>(count);
    return static_cast<double>(index) / steps >= start &&
           static_cast<double>(index + 1) / steps <= end;
  }
};

struct OpenControl {
  Record record;
  StepRange range;
  ControlNet control;
  ManagedNetwork network;
  /// For a Union model, the index of the hint's type.
  int type = 0;
  std::optional<DepthEstimator> depth = {};
};

struct OpenIpAdapter {
  Record record;
  StepRange range;
  IpAdapter adapter;
  ManagedNetwork network;
  ImageEncoder encoder;
};

/// A request's ControlNets and IP-Adapters, checked against its model. Records that name the same
/// file share one component.
struct OpenControls {
  /// Reads no weights and no pictures. Throws InputError.
  static OpenControls open(const ControlSettings& settings, const Model& model,
                           const Targets& targets, Runtime& runtime, Observer& observer);

  /// Each component once.
  std::vector<ManagedNetwork> networks() const;
  /// What these add to the denoiser's graph.
  ExtraInputs extras() const;

  std::vector<OpenControl> controls = {};
  std::vector<OpenIpAdapter> adapters = {};
};

}  // namespace overpaint
