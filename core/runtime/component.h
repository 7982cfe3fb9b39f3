#pragma once

#include "base/numbers.h"
#include "runtime/network.h"

namespace overpaint {

/// Where a component's weights are. A component that runs on the CPU is never at Device.
enum class Place : uint8_t { Offline, Host, Device };

std::string name_of(Place place);

/// One of a model's networks: its weights, and the plans that were last bound to them.
class Component {
 public:
  Component(WeightSource source, const Target& target);

  /// If only the values differ, as they do under a LoRA, the next `bind` repacks them in place.
  /// Any other change drops the weights.
  void configure(WeightSource source, const Target& target);

  /// Reads or moves the weights that the plan needs. With an allowance, the weights beyond that
  /// many bytes are streamed.
  std::shared_ptr<Network> bind(const std::shared_ptr<const Plan>& plan, const Backend& backend,
                                Arena& arena, const std::stop_token& stop,
                                std::optional<int64_t> allowance = {});
  void release_recordings();
  void move_to_host(const std::string& reason);
  void drop(const std::string& reason);

  const Target& target() const { return target_; }
  Place place() const { return place_; }
  /// True when the weights are on the device that computes with them.
  bool is_resident() const { return place_ == running_place(); }
  int64_t bytes() const { return weights_->bytes(); }
  const WeightSource& source() const { return weights_->source(); }
  void keep_no_weights() { weights_->keep_nothing(); }
  /// Why the weights were last loaded or evicted; shown in the memory panel.
  const std::string& reason() const { return reason_; }
  void set_reason(const std::string& reason) { reason_ = reason; }

  bool pinned = false;
  Stopwatch since_use;

 private:
  Place running_place() const {
    return target_.device == Device::Cuda ? Place::Device : Place::Host;
  }

  Target target_;
  /// On the heap, because the bound networks keep a reference to it.
  std::unique_ptr<PackedWeights> weights_;
  /// The most recently used comes first.
  std::vector<std::shared_ptr<Network>> networks_;
  Place place_ = Place::Offline;
  std::string reason_ = "Not needed yet";
};

}  // namespace overpaint
