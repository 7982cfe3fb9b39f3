#pragma once

#include "base/system.h"
#include "protocol/replies.h"
#include "runtime/component.h"

namespace overpaint {

struct ComponentSpec {
  /// Such as "vae_decoder".
  std::string name;
  /// Such as "VAE decoder".
  std::string title;
  WeightSource weights;
  Target target;
};

/// How much of a component's weights is streamed to the GPU from host memory, op by op.
enum class Offload : uint8_t { None, Partial, Full };

/// A bound network, whose weights stay in memory as long as a copy of the lease lives. A step that
/// runs several networks, such as a UNet and its ControlNets, holds a lease on each.
class Lease {
 public:
  Network* operator->() const { return network_.get(); }
  const std::shared_ptr<Network>& network() const { return network_; }

 private:
  friend class Residency;

  std::shared_ptr<Network> network_;
  /// The most working memory that the component's leased plans need. Residency watches this
  /// pointer to see when the last lease has ended.
  std::shared_ptr<int64_t> working_bytes_;
};

/// Decides which components are in memory. One budget counts the weights that are on the device
/// that computes with them, and the working memory, which all networks share.
class Residency {
 public:
  /// `changed` is called whenever a component has moved.
  explicit Residency(
      std::function<void()> changed = [] {},
      std::function<MemorySpace()> host_space = host_memory_space);

  /// Replaces the list of components. One whose name stays keeps its pin, and its weights if they
  /// are the same.
  void declare(std::vector<ComponentSpec> specs);
  void set_limit(std::optional<int64_t> bytes);
  /// Makes the components that are declared from now on read each weight whenever its op runs. That
  /// is slow, but runs a network that is larger than the memory.
  void keep_no_weights() { keeps_no_weights_ = true; }

  const Backend& backend(const Target& target);
  Component& component(const std::string& name) { return find(name).component; }
  std::vector<std::string> names() const;

  /// True if the plan could run after evicting all that is neither pinned nor leased.
  /// `keeping` names one more component that must not be evicted.
  bool fits(const std::string& name, const Plan& plan, Offload offload = Offload::None,
            const std::string& keeping = "");
  int64_t needed_bytes(const std::string& name, const Plan& plan, Offload offload);
  /// Evicts other components as needed, least recently used first, and binds the plan. Throws
  /// InputError if the limit cannot be kept.
  Lease bind(const std::string& name, const std::shared_ptr<const Plan>& plan,
             const std::stop_token& stop, Offload offload = Offload::None);

  /// Moves a component from the GPU to the host. Drops it if it is on the host already, or if
  /// under half of the host's memory is available.
  void unload(const std::string& name, const std::string& reason);
  /// Drops a component, wherever it is.
  void discard(const std::string& name, const std::string& reason);
  /// Unloads each evictable component that has been unused for that long.
  void unload_unused(double seconds, const std::string& reason);
  /// Unloads every other evictable component and frees the working memory. Returns false if there
  /// was none to unload.
  bool evict_others(const std::string& name, const std::string& reason);

  /// A sentence on each fast path that has failed and been replaced, on any back end.
  Texts fallbacks() const;
  /// Sends the observer the fallbacks that have not been reported before.
  void report_fallbacks(Observer& observer);

  /// Fills in only the components and the arena.
  reply::Status status() const;

 private:
  /// What the memory panel says of a component's files. It takes a pass over every tensor.
  struct Summary {
    int64_t room;
    std::string format;
    int64_t stored_bytes;
    std::optional<std::string> quantize_to;
  };

  struct Slot {
    std::string name;
    std::string title;
    Component component;
    std::weak_ptr<int64_t> lease = {};
    mutable std::optional<Summary> summary = {};

    bool is_evictable() const { return !component.pinned && lease.expired(); }
  };

  Slot& find(const std::string& name);
  int64_t resident_weights(const Slot* except = nullptr) const;
  int64_t unevictable_weights(const Slot& except) const;
  int64_t room(Device device, int64_t wanted) const;
  void evict_down_to(int64_t bytes, const Slot* spared, const std::string& reason);
  void release_working_memory();
  void give_back_memory();

  std::function<void()> changed_;
  std::function<MemorySpace()> host_space_;
  std::optional<int64_t> limit_;
  bool keeps_no_weights_ = false;
  std::map<Target, std::unique_ptr<Backend>> backends_;
  std::set<std::string> reported_fallbacks_;
  Arena arena_;
  std::vector<Slot> slots_;
};

}  // namespace overpaint
