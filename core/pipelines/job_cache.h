#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <utility>

namespace overpaint {

/// Keeps the values that the last job used.
template <class Key, class Value>
class JobCache {
 public:
  /// The reference is valid until the next job starts.
  const Value& get(const Key& key, const std::function<Value()>& make) {
    const auto find_in = [&](Entries& entries) {
      return std::ranges::find(entries, key, &Entries::value_type::first);
    };
    if (const auto kept = find_in(earlier_); kept != earlier_.end())
      used_.splice(used_.end(), earlier_, kept);
    const auto found = find_in(used_);
    return found == used_.end() ? used_.emplace_back(key, make()).second : found->second;
  }
  void start_job() { earlier_ = std::exchange(used_, {}); }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  Entries used_;
  Entries earlier_;
};

}  // namespace overpaint
