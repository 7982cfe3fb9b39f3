#pragma once

#include "models/model.h"
#include "runtime/plan_cache.h"
#include "runtime/residency.h"
#include "runtime/stages.h"

namespace overpaint {

/// What a piece of work reports to, and is charged to.
struct Work {
  Observer& observer;
  Stages& stages;

  const std::stop_token& stop() const { return observer.stop(); }
};

/// What outlives jobs and models: the components in memory, and the compiled plans.
struct Runtime {
  Residency residency;
  PlanCache plans = {};
};

/// A model's networks on their targets. Each is compiled and read when it is asked for, in the
/// stage "load", and may be unloaded when the next is. Sizes are those of the picture.
class LoadedModel {
 public:
  enum class Role : uint8_t { Base, Refiner };
  /// A plan that serves no picture is kept out of the cache.
  enum class Use : uint8_t { Cached, Once };

  LoadedModel(std::shared_ptr<const Model> model, const Targets& targets, Runtime& runtime,
              Role role = Role::Base);

  const Model& model() const { return *model_; }
  const Architecture& architecture() const { return model_->architecture; }
  const Targets& targets() const { return targets_; }
  Runtime& runtime() const { return runtime_; }

  /// They must be declared to the runtime before any network is asked for.
  std::vector<ComponentSpec> components() const;

  GraphKey unet_key(int batch, Size size, int tokens) const;
  /// `half` is vae_encoder or vae_decoder.
  GraphKey vae_key(const std::string& half, Size size) const;
  /// Whether it has a network of that name and architecture.
  bool runs(const GraphKey& key) const;
  const Target& target_of(const GraphKey& key) const;

  /// Reads no weights.
  std::shared_ptr<const Plan> plan(const GraphKey& key, Observer& observer,
                                   Use use = Use::Cached) const;
  bool fits(const GraphKey& key, Observer& observer) const;
  std::shared_ptr<Network> network(const GraphKey& key, const Work& work,
                                   Use use = Use::Cached) const;
  std::shared_ptr<Network> text_encoder(size_t index, int clip_skip, const Work& work) const;

  /// Brings the component into memory, if it is one of this model's.
  void load(const std::string& component, const Work& work) const;

 private:
  Graph build(const GraphKey& key) const;
  std::string component_of(const GraphKey& key) const;
  std::string text_component(size_t index) const;
  std::shared_ptr<Network> bind(const std::string& component,
                                const std::shared_ptr<const Plan>& plan, const Work& work) const;

  std::shared_ptr<const Model> model_;
  Targets targets_;
  Runtime& runtime_;
  Role role_;
};

/// Throws unless every value is finite, so that a failure never becomes a black picture.
void require_finite(const at::Tensor& values, const std::string& producer, const Target& target);

}  // namespace overpaint
