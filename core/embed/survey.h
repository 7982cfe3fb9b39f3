#pragma once

#include <mutex>
#include <set>

#include "embed/earlier_work.h"
#include "protocol/replies.h"

namespace overpaint {

/// Collects the errors of single items, which do not stop the job. `add` is thread-safe.
class Problems {
 public:
  static constexpr size_t kMaxListed = 1000;

  explicit Problems(Observer& observer) : observer_(observer) {}

  void add(const std::string& problem);

  int64_t count = 0;
  Texts first;

 private:
  Observer& observer_;
  std::mutex mutex_;
};

/// What the job does with one output file.
enum class FileTask : uint8_t { Skip, Keep, Create, Replace };

/// A scan of the input and the existing output, within the plan's shard, that finds what is left to
/// do. It takes about 16 bytes of memory for each item.
struct Survey {
  /// Runs the scan. Throws InputError if the input is empty, or two items would write one file.
  Survey(const EmbeddingPlan& plan, Problems& problems, Observer& observer);

  bool is_repeated(const std::string& caption) const;
  FileTask task_of(const CacheFile& file) const;
  reply::Embedding report() const;

  int64_t found = 0;
  int64_t missing = 0;
  int64_t empty = 0;
  int64_t too_long = 0;
  int64_t duplicate = 0;
  /// How many caption files have text after their first line.
  int64_t multi_line = 0;
  /// Examples for notices: the first overlong caption's key, and the first file of several lines.
  std::string first_too_long;
  std::string first_multi_line;
  /// How many files are in each Condition.
  std::array<int64_t, 5> files = {};
  /// The task for each output file, indexed by the file's number.
  std::vector<FileTask> tasks;
  int64_t pending_captions = 0;
  int64_t bytes_needed = 0;
  std::optional<int64_t> bytes_free;
  /// Which of the request's `parts` still have work to do.
  std::set<int64_t> unfinished_parts;
  /// The first captions, and the first of those that are missing, empty or too long.
  std::vector<reply::Embedding::Caption> preview;
  std::vector<reply::Embedding::Caption> flagged;

  EarlierWork earlier;
  /// Why the job would destroy finished work; empty if it would not, or if `overwrite` is set.
  std::string conflict;
  /// True if the output already holds more items than the request's limit.
  bool is_within_larger_cache = false;
  /// The job's first output file in a writable folder. The job's lock file is named after it.
  fs::path first_writable;
  /// Why some output files cannot be written; empty if all can.
  std::string write_failure;

 private:
  struct Finding;

  void tally(const EmbeddingPlan& plan, const Finding& finding, Problems& problems);
  void tally_captions(const EmbeddingPlan& plan, const Finding& finding);
  void check_earlier_work(const EmbeddingPlan& plan, int64_t item_count);
  /// Returns why the file's folder is not writable, or "" if it is.
  const std::string& folder_problem(const fs::path& file);

  /// A cache of `folder_problem`, by folder.
  std::map<fs::path, std::string> folder_problems_;
  std::set<std::string> reported_folder_problems_;
  /// The captions' hashes. After the scan, only the repeated ones remain, sorted.
  std::vector<size_t> hashes_;
};

}  // namespace overpaint
