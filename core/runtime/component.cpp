#include "runtime/component.h"

#include <algorithm>

#include "base/system.h"

namespace overpaint {

Component::Component(WeightSource source, const Target& target, Arena& arena)
    : backend_(make_backend(target)), weights_(std::move(source)), arena_(arena) {}

Network& Component::prepare(const std::string& key, const std::function<Graph()>& build,
                            const std::stop_token& stop) {
  const auto found = std::ranges::find(networks_, key, &std::pair<std::string, Network>::first);
  if (found != networks_.end()) {
    networks_.splice(networks_.begin(), networks_, found);
  } else {
    networks_.emplace_front(
        key, Network(compile(build(), *backend_), *backend_, weights_, arena_, stop));
    if (networks_.size() > kMaxNetworks) networks_.pop_back();
    trim_heap();
  }
  return networks_.front().second;
}

}  // namespace overpaint
