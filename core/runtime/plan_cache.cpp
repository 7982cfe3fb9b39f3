#include "runtime/plan_cache.h"

#include "backend/backend.h"
#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

/// The names, shapes and kinds of a graph's inputs and outputs.
std::multimap<std::string, std::tuple<Shape, bool, bool>> ends_of(const Graph& graph) {
  std::multimap<std::string, std::tuple<Shape, bool, bool>> ends;
  for (const Node& node : graph.nodes) {
    if (const auto* input = node.as<op::Input>()) {
      ends.insert({"in " + input->name, {node.shape, input->exact, input->constant}});
    }
  }
  for (const auto& [name, id] : graph.outputs) {
    ends.insert({"out " + name, {graph.nodes[id].shape, false, false}});
  }
  return ends;
}

reply::Graph describe(const PlanCache::Entry& entry, const char* origin) {
  const GraphKey& key = entry.key;
  return {.network = key.network,
          .architecture = key.architecture,
          .width = key.size.width,
          .height = key.size.height,
          .batch = key.batch,
          .tokens = key.tokens,
          .family = entry.family,
          .dtype = name_of(entry.target.precision),
          .origin = origin,
          .seconds = entry.seconds,
          .ops = std::ssize(entry.plan->graph.nodes),
          .working_bytes = entry.plan->working_bytes};
}

}  // namespace

void PlanCache::set_capacity(int plans_for_each_network) {
  capacity_ = plans_for_each_network;
  trim();
}

void PlanCache::offer(const std::optional<fs::path>& folder) {
  std::map<fs::path, Offer> known = std::exchange(offers_, {});
  if (!folder) return;
  std::map<fs::path, Offer> offers;
  for (const fs::path& path : list_graph_files(*folder)) {
    Offer& offer = offers[path] = std::move(known[path]);
    if (!offer.stamp.empty() && offer.stamp == file_stamp(path)) continue;
    const Stopwatch stopwatch;
    offer = {file_stamp(path), SavedGraph::read(path), stopwatch.seconds()};
  }
  offers_ = std::move(offers);
}

std::vector<const SavedGraph*> PlanCache::offered() const {
  std::vector<const SavedGraph*> graphs;
  graphs.reserve(offers_.size());
  for (const auto& [path, offer] : offers_) graphs.push_back(&offer.graph);
  return graphs;
}

void PlanCache::choose_tuning(const Request& request) {
  untuned_ = request.untuned == true;
  tuning_file_ = request.tuning;
  if (!tuning_file_ || untuned_) return;
  // A file that could not be read is read again, so that each job reports the error.
  if (!tuning_) tuning_stamp_ = {};
  read_tuning(*tuning_file_);
}

std::shared_ptr<const Tuning> PlanCache::tuning(const Backend& backend, Observer& observer) try {
  if (untuned_ || backend.target().eager) return nullptr;
  const fs::path path = tuning_file_.value_or(Tuning::usual_file(backend));
  if (file_stamp(path).empty()) return nullptr;
  read_tuning(path);
  return tuning_;
} catch (const InputError& error) {
  observer.notice(str(error.what(), " The usual kernels run instead."));
  return nullptr;
}

void PlanCache::read_tuning(const fs::path& path) {
  const std::pair stamp(path, file_stamp(path));
  if (std::exchange(tuning_stamp_, stamp) == stamp) return;
  tuning_.reset();
  tuning_ = std::make_shared<const Tuning>(Tuning::read(path));
}

std::shared_ptr<const Plan> PlanCache::get(const GraphKey& key, const std::string& family,
                                           const std::function<Graph()>& build,
                                           const Backend& backend, Observer& observer) {
  const Stopwatch stopwatch;
  Entry entry{key, family, backend.target(), nullptr, 0, "", tuning(backend, observer)};
  if (entry.target.eager) {
    entry.plan = std::make_shared<const Plan>(compile(build(), backend));
    return uses_.emplace_back(entry, "eager").first.plan;
  }

  const Offer* offer = find_offer(key, backend);
  const auto cached = std::ranges::find_if(entries_, [&](const Entry& other) {
    return other.key == key && other.target == entry.target;
  });
  const auto is_current = [&](const Entry& other) {
    if (offer) return offer->graph.checksum == other.checksum;
    return !other.checksum.empty() || other.tuning == entry.tuning;
  };
  if (cached != entries_.end() && is_current(*cached)) {
    entries_.splice(entries_.begin(), entries_, cached);
    Entry& use = uses_.emplace_back(*cached, "reused").first;
    use.seconds = 0;
    return use.plan;
  }

  if (offer && ends_of(offer->graph.graph) != ends_of(build())) {
    throw InputError("The graph ", offer->graph.origin,
                     " is damaged: its inputs and outputs are not those of its network.");
  }
  entry.plan = std::make_shared<const Plan>(offer ? offer->graph.restore(backend, observer)
                                                  : compile(build(), backend, entry.tuning.get()));
  entry.seconds = stopwatch.seconds() + (offer ? offer->seconds : 0);
  entry.checksum = offer ? offer->graph.checksum : "";
  if (cached != entries_.end()) entries_.erase(cached);
  entries_.push_front(entry);
  trim();
  return uses_.emplace_back(entry, offer ? "loaded" : "compiled").first.plan;
}

std::shared_ptr<const Plan> PlanCache::find(const GraphKey& key, const Backend& backend,
                                            Observer& observer) {
  const std::shared_ptr<const Tuning> current = tuning(backend, observer);
  const auto cached = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.key == key && entry.target == backend.target() && entry.checksum.empty() &&
           entry.tuning == current;
  });
  return cached == entries_.end() ? nullptr : cached->plan;
}

std::vector<reply::Graph> PlanCache::status() const {
  std::vector<reply::Graph> list;
  for (const Entry& entry : entries_) {
    list.push_back(describe(entry, entry.checksum.empty() ? "compiled" : "loaded"));
  }
  return list;
}

std::vector<reply::Graph> PlanCache::take_uses() {
  std::vector<reply::Graph> list;
  for (const auto& [entry, origin] : std::exchange(uses_, {}))
    list.push_back(describe(entry, origin));
  return list;
}

const PlanCache::Offer* PlanCache::find_offer(const GraphKey& key, const Backend& backend) const {
  const Offer* best = nullptr;
  for (const auto& [path, offer] : offers_) {
    if (offer.graph.key == key && (!best || offer.graph.was_made_for(backend))) best = &offer;
  }
  return best;
}

void PlanCache::trim() {
  std::map<std::string, size_t> counts;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = ++counts[entry->key.network] > capacity_ ? entries_.erase(entry) : std::next(entry);
  }
}

}  // namespace overpaint
