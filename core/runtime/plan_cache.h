#pragma once

#include <functional>
#include <list>
#include <memory>

#include "runtime/graph_file.h"

namespace overpaint {

/// The plans that were last used, for each network. They hold no weights, so they outlive a change
/// of checkpoint or LoRA.
class PlanCache {
 public:
  static constexpr int kDefaultCapacity = 9;

  struct Entry {
    GraphKey key;
    std::string family;
    Target target;
    std::shared_ptr<const Plan> plan;
    /// How long it took to compile or to load.
    double seconds = 0;
    /// That of its file; empty if it was compiled.
    std::string checksum;
  };

  struct Wanted {
    GraphKey key;
    std::string family;
    std::function<Graph()> build;
  };

  void set_capacity(int plans_for_each_network);

  /// From now on the folder's graphs run in place of compiled ones; without a folder, none do.
  /// Throws InputError if any of its files cannot be read.
  void offer(const std::optional<fs::path>& folder);
  std::vector<const SavedGraph*> offered() const;

  /// Reuses, loads or compiles the plan, and notes which.
  std::shared_ptr<const Plan> get(const Wanted& wanted, const Backend& backend, Observer& observer);

  /// The most recently used comes first.
  const std::list<Entry>& entries() const { return entries_; }
  Json status() const;
  /// What `get` has done since the last call.
  Json take_uses();

 private:
  struct Offer {
    std::string stamp;
    SavedGraph graph;
    double seconds = 0;
  };

  const Offer* find_offer(const GraphKey& key, const Backend& backend) const;
  void trim();

  size_t capacity_ = kDefaultCapacity;
  std::list<Entry> entries_;
  std::map<fs::path, Offer> offers_;
  /// Each with "compiled", "loaded", "reused" or "eager".
  std::vector<std::pair<Entry, const char*>> uses_;
};

}  // namespace overpaint
