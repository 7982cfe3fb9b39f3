#pragma once

#include "runtime/network_spec.h"
#include "runtime/plan_cache.h"
#include "runtime/residency.h"
#include "runtime/stages.h"

namespace overpaint {

struct Runtime;

/// Whether a plan enters the plan cache. One that is not used for a picture should not.
enum class Caching : uint8_t { Keep, Skip };

/// A network on the device that was chosen for it. The runtime compiles it and reads its weights on
/// demand, in the stage "load", and may evict them whenever no lease is held.
class ManagedNetwork {
 public:
  /// `component` is its name in the memory panel. `family` is recorded in its saved graphs.
  ManagedNetwork(NetworkSpec spec, std::string component, std::string family,
                 const Targets& targets, Runtime& runtime);

  const NetworkSpec& spec() const { return *spec_; }
  const std::string& component() const { return component_; }
  Runtime& runtime() const { return *runtime_; }
  /// The requested target, in a wider precision if the requested one has overflowed.
  Target target() const;
  /// Applies to both halves of a VAE, and to later jobs too.
  void set_precision(Precision precision) const;

  /// True if a graph with that key is one of this network's.
  bool runs(const GraphKey& key) const;
  GraphKey key(const GraphShape& shape) const;

  /// These three read no weights.
  std::shared_ptr<const Plan> plan(const GraphShape& shape, Observer& observer,
                                   Caching caching = Caching::Keep) const;
  bool fits(const GraphShape& shape, Observer& observer, Offload offload = Offload::None,
            const std::string& keeping = "") const;
  int64_t needed_bytes(const GraphShape& shape, Observer& observer,
                       Offload offload = Offload::None) const;

  /// The network must have been declared to the runtime.
  Lease bind(const GraphShape& shape, const JobContext& job, Caching caching = Caching::Keep,
             Offload offload = Offload::None) const;

 private:
  std::tuple<std::string, NetworkRole, Precision> precision_key() const;

  std::shared_ptr<const NetworkSpec> spec_;
  std::string component_;
  std::string family_;
  Target requested_;
  Runtime* runtime_;
};

/// What outlives jobs and models: the components in memory, and the compiled plans.
struct Runtime {
  Residency residency;
  PlanCache plans = {};
  /// The networks of the latest job.
  std::vector<ManagedNetwork> networks = {};
  /// The precision that replaces a requested one which has overflowed.
  std::map<std::tuple<std::string, NetworkRole, Precision>, Precision> widened = {};

  /// Makes those of `latest` that have weights the components of `residency`.
  void declare(std::vector<ManagedNetwork> latest);
  /// Declares more networks, and leaves the other components as they are.
  void add(const std::vector<ManagedNetwork>& more);
};

}  // namespace overpaint
