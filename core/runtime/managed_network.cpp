#include "runtime/managed_network.h"

namespace overpaint {
namespace {

Target target_for(NetworkRole role, const Targets& targets) {
  if (role == NetworkRole::TextEncoder || role == NetworkRole::VisionEncoder) return targets.text;
  const bool decodes = role == NetworkRole::VaeDecoder || role == NetworkRole::PreviewDecoder;
  return decodes || role == NetworkRole::VaeEncoder ? targets.vae : targets.unet;
}

}  // namespace

ManagedNetwork::ManagedNetwork(NetworkSpec spec, std::string component, std::string family,
                               const Targets& targets, Runtime& runtime)
    : spec_(std::make_shared<const NetworkSpec>(std::move(spec))),
      component_(std::move(component)),
      family_(std::move(family)),
      requested_(target_for(spec_->role, targets)),
      runtime_(&runtime) {}

Target ManagedNetwork::target() const {
  Target target = requested_;
  const auto widened = runtime_->widened.find(precision_key());
  if (widened != runtime_->widened.end()) target.precision = widened->second;
  return target;
}

void ManagedNetwork::set_precision(Precision precision) const {
  runtime_->widened[precision_key()] = precision;
  runtime_->declare(runtime_->networks);
}

bool ManagedNetwork::runs(const GraphKey& key) const {
  return key.network == spec_->name && key.architecture == spec_->fingerprint;
}

GraphKey ManagedNetwork::key(const GraphShape& shape) const {
  return {spec_->name, spec_->fingerprint, shape.size, shape.batch, shape.tokens, shape.extras};
}

std::shared_ptr<const Plan> ManagedNetwork::plan(const GraphShape& shape, Observer& observer,
                                                 Caching caching) const {
  const Backend& backend = runtime_->residency.backend(target());
  runtime_->residency.report_fallbacks(observer);
  PlanCache& plans = runtime_->plans;
  const auto build = [&] { return spec_->build(shape); };
  if (shape.variant == 0) {
    if (caching == Caching::Keep) return plans.get(key(shape), family_, build, backend, observer);
    if (auto cached = plans.find(key(shape), backend, observer)) return cached;
  }
  return std::make_shared<const Plan>(
      compile(build(), backend, plans.tuning(backend, observer).get()));
}

bool ManagedNetwork::fits(const GraphShape& shape, Observer& observer, Offload offload,
                          const std::string& keeping) const {
  return runtime_->residency.fits(component_, *plan(shape, observer, Caching::Skip), offload,
                                  keeping);
}

int64_t ManagedNetwork::needed_bytes(const GraphShape& shape, Observer& observer,
                                     Offload offload) const {
  return runtime_->residency.needed_bytes(component_, *plan(shape, observer, Caching::Skip),
                                          offload);
}

Lease ManagedNetwork::bind(const GraphShape& shape, const JobContext& job, Caching caching,
                           Offload offload) const {
  const StageMeter meter(job.stages, "load");
  const std::shared_ptr<const Plan> compiled = plan(shape, job.observer, caching);
  Residency& residency = runtime_->residency;
  if (!residency.component(component_).is_resident())
    job.observer.progress({"load", "the " + spec_->title});
  return residency.bind(component_, compiled, job.stop(), offload);
}

std::tuple<std::string, NetworkRole, Precision> ManagedNetwork::precision_key() const {
  const bool encodes = spec_->role == NetworkRole::VaeEncoder;
  return {spec_->weights.origin, encodes ? NetworkRole::VaeDecoder : spec_->role,
          requested_.precision};
}

void Runtime::declare(std::vector<ManagedNetwork> latest) {
  networks = std::move(latest);
  std::vector<ComponentSpec> components;
  for (const ManagedNetwork& network : networks) {
    const NetworkSpec& spec = network.spec();
    if (spec.weights.tensors.empty()) continue;
    components.push_back({network.component(), spec.title, spec.weights, network.target()});
  }
  residency.declare(std::move(components));
}

void Runtime::add(const std::vector<ManagedNetwork>& more) {
  std::vector<ManagedNetwork> all = networks;
  std::erase_if(all, [&](const ManagedNetwork& each) {
    return std::ranges::count(more, each.component(), &ManagedNetwork::component) > 0;
  });
  all.insert(all.end(), more.begin(), more.end());
  declare(std::move(all));
}

}  // namespace overpaint
