#pragma once

#include <functional>
#include <list>
#include <memory>

#include "protocol/replies.h"
#include "runtime/graph_file.h"
#include "runtime/tuning.h"
#include "settings/request.h"

namespace overpaint {

/// The plans that were last used, for each network. They hold no weights, so they outlive a change
/// of checkpoint or LoRA.
class PlanCache {
 public:
  struct Entry {
    GraphKey key;
    std::string family;
    Target target;
    std::shared_ptr<const Plan> plan;
    /// How long the plan took to compile or to load.
    double seconds = 0;
    /// The checksum of the plan's file; empty if the plan was compiled.
    std::string checksum;
    /// The tuning that the plan was compiled with.
    std::shared_ptr<const Tuning> tuning = {};
  };

  void set_capacity(int plans_for_each_network);

  /// Makes the folder's saved graphs run in place of compiled ones; without a folder, none do.
  /// Throws InputError if any of its files cannot be read.
  void offer(const std::optional<fs::path>& folder);
  std::vector<const SavedGraph*> offered() const;

  /// Chooses the tuning file for later plans: the request's, none, or else the device's own. Throws
  /// InputError if the request names a file that cannot be read.
  void choose_tuning(const Request& request);
  /// Null if there is no tuning. If the device's own file is damaged, there is only a notice.
  std::shared_ptr<const Tuning> tuning(const Backend& backend, Observer& observer);

  /// Reuses, loads or compiles the plan, and records which it did.
  std::shared_ptr<const Plan> get(const GraphKey& key, const std::string& family,
                                  const std::function<Graph()>& build, const Backend& backend,
                                  Observer& observer);

  /// The plan that compiling would give, if it is cached. This does not count as a use.
  std::shared_ptr<const Plan> find(const GraphKey& key, const Backend& backend, Observer& observer);

  /// The most recently used plan comes first.
  const std::list<Entry>& entries() const { return entries_; }
  std::vector<reply::Graph> status() const;
  /// The plans that `get` has returned since the last call.
  std::vector<reply::Graph> take_uses();

 private:
  struct Offer {
    std::string stamp;
    SavedGraph graph;
    double seconds = 0;
  };

  const Offer* find_offer(const GraphKey& key, const Backend& backend) const;
  void read_tuning(const fs::path& path);
  void trim();

  size_t capacity_ = kUsualGraphCache;
  std::list<Entry> entries_;
  std::map<fs::path, Offer> offers_;
  std::optional<fs::path> tuning_file_;
  bool untuned_ = false;
  /// The path and stamp of the tuning file that was last read, and its content.
  std::pair<fs::path, std::string> tuning_stamp_;
  std::shared_ptr<const Tuning> tuning_;
  /// Each plan with its origin: "compiled", "loaded", "reused" or "eager".
  std::vector<std::pair<Entry, const char*>> uses_;
};

}  // namespace overpaint
