#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "embed/plan.h"
#include "embed/stamp.h"

namespace overpaint {

/// What keeps single items from being done. Any thread may add one.
class Problems {
 public:
  static constexpr size_t kMostKept = 1000;

  explicit Problems(Observer& observer) : observer_(observer) {}

  void add(const std::string& problem);

  int64_t count = 0;
  Texts first;

 private:
  Observer& observer_;
  std::mutex mutex_;
};

/// What the input holds and what is left to do, within the plan's shard. It takes some 16 bytes of
/// memory for each item.
struct Survey {
  /// Throws InputError if two items would write one file, or there is none.
  Survey(const EmbeddingPlan& plan, const Tokenizer& tokenizer, Problems& problems,
         Observer& observer);

  bool is_repeated(const std::string& caption) const;
  Json to_json() const;

  int64_t found = 0;
  int64_t missing = 0;
  int64_t empty = 0;
  int64_t too_long = 0;
  int64_t duplicate = 0;
  /// How many files are in each Condition.
  std::array<int64_t, 5> files = {};
  /// By the file's number.
  std::vector<bool> is_pending;
  int64_t pending_captions = 0;
  int64_t bytes_needed = 0;
  std::optional<int64_t> bytes_free;
  /// Of the request's `parts`.
  std::set<int64_t> unfinished_parts;
  Json preview = Json::array();

 private:
  struct Finding;

  void tally(const EmbeddingPlan& plan, const Finding& finding, Problems& problems);

  /// The captions' hashes; in the end, sorted, and only those that repeat.
  std::vector<size_t> hashes_;
};

}  // namespace overpaint
