#include "embed/survey.h"

#include <atomic>
#include <thread>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

constexpr size_t kPreviewed = 200;

/// Sorts the hashes, and removes the first of each value, so that only the repeats remain.
void keep_repetitions(std::vector<size_t>& hashes) {
  std::ranges::sort(hashes);
  size_t repeats = 0;
  for (size_t at = 1; at < hashes.size(); ++at) {
    if (hashes[at] == hashes[at - 1]) hashes[repeats++] = hashes[at];
  }
  hashes.resize(repeats);
  hashes.shrink_to_fit();
}

size_t hash_of(const std::string& text) { return std::hash<std::string>()(text); }

void refuse_clashes(const EmbeddingPlan& plan, std::vector<size_t>&& paths, Problems& problems) {
  keep_repetitions(paths);
  if (paths.empty()) return;
  std::map<fs::path, std::string> writers;
  std::string first;
  plan.each_file([&](const CacheFile& file) {
    if (writers.size() > Problems::kMaxListed ||
        !std::ranges::binary_search(paths, hash_of(file.path)))
      return;
    const auto [earlier, is_new] = writers.emplace(file.path, file.items.front().key);
    if (is_new) return;
    const std::string clash =
        str(fs::path(earlier->second), " and ", fs::path(file.items.front().key),
            " would both write ", file.path);
    problems.add("The inputs " + clash + ".");
    if (first.empty()) first = clash;
  });
  if (!first.empty())
    throw InputError(
        "Nothing is written, as ", first,
        paths.size() > 1 ? str(", and there are ", paths.size() - 1, " more like them") : "", ".");
}

reply::Embedding::Caption listed_caption(const EmbeddingPlan& plan, const CaptionItem& item,
                                         size_t tokens) {
  reply::Embedding::Caption row{item.key, item.caption, static_cast<int64_t>(tokens)};
  if (!item.picture.empty()) row.picture = item.picture;
  if (!item.problem.empty()) row.problem = item.problem;
  if (tokens > plan.max_tokens()) row.cut_off = plan.cut_off_text(item.caption);
  return row;
}

std::optional<int64_t> free_bytes_at(const fs::path& path) {
  std::error_code error;
  const fs::space_info space = fs::space(nearest_existing(path), error);
  return error ? std::nullopt : std::optional(static_cast<int64_t>(space.available));
}

}  // namespace

void Problems::add(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  ++count;
  if (first.size() < kMaxListed) first.push_back(problem);
  observer_.problem(problem);
}

/// The result of examining one output file and its captions. Files are examined in parallel.
struct Survey::Finding {
  CacheFile file;
  std::vector<CaptionItem> without_caption = {};
  /// The token count of each caption, or 0 where it is too short to be over the limit.
  std::vector<size_t> tokens = {};
  Condition condition = Condition::Missing;
  EarlierWork earlier = {};
  std::string problem = {};

  void examine(const EmbeddingPlan& plan, size_t uncounted_bytes) try {
    without_caption = file.read_captions();
    for (const CaptionItem& item : file.items) {
      tokens.push_back(item.caption.size() > uncounted_bytes ? plan.count_tokens(item.caption) : 0);
    }
    if (file.items.empty()) return;
    condition = condition_of(file.path, plan.fingerprint_of(file), plan.request.verify == true);
    if (condition != Condition::Stale) return;
    earlier = EarlierWork::in(plan, file, without_caption);
    // With a limit, a shard that has all of the wanted rows, and more, counts as current.
    if (plan.request.limit && earlier.dropped > 0 && earlier.added == 0 &&
        earlier.files_of_other_recipe == 0)
      condition = Condition::Current;
  } catch (const std::exception& error) {
    problem = explain(error);
  }
};

Survey::Survey(const EmbeddingPlan& plan, Problems& problems, Observer& observer) {
  constexpr size_t kGroupItems = 1024;
  std::vector<size_t> paths;
  std::vector<Finding> group;
  const auto examine_group = [&] {
    // After the preview, short captions need no tokenizing.
    const size_t uncounted_bytes = preview.size() < kPreviewed ? 0 : plan.bytes_that_fit();
    // Small files mostly wait for the disk, so use many threads. Shards are large, so use one.
    const int readers = plan.format == CacheFormat::Safetensors ? 1 : 8;
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads(readers);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (size_t at = 0; (at = next++) < group.size() && !observer.stop().stop_requested();)
          group[at].examine(plan, uncounted_bytes);
      });
    }
    threads.clear();
    throw_if_cancelled(observer.stop());
    for (const Finding& finding : group) tally(plan, finding, problems);
    group.clear();
    observer.progress({.stage = "survey", .done = found + missing});
  };
  int64_t item_count = 0;
  const auto take_file = [&](CacheFile file) {
    paths.push_back(hash_of(file.path));
    tasks.push_back(FileTask::Skip);
    item_count += std::ssize(file.items);
    if (!plan.shard.owns(file.number)) return;
    if (!bytes_free) bytes_free = free_bytes_at(file.path);
    group.push_back({std::move(file)});
    if (group.size() * group.front().file.items.size() >= kGroupItems) examine_group();
  };
  std::set<std::string> notices;
  plan.each_file(take_file, [&](const std::string& text) {
    if (notices.insert(text).second) observer.notice(text);
  });
  examine_group();
  if (paths.empty())
    throw InputError("The input ", fs::path(plan.request.input.value()), " lists nothing.");
  refuse_clashes(plan, std::move(paths), problems);
  keep_repetitions(hashes_);
  duplicate = std::ssize(hashes_);
  check_earlier_work(plan, item_count);
}

void Survey::tally(const EmbeddingPlan& plan, const Finding& finding, Problems& problems) {
  const CacheFile& file = finding.file;
  const Condition condition = finding.condition;
  for (const CaptionItem& item : finding.without_caption) {
    missing += item.is_missing ? 1 : 0;
    problems.add(item.problem);
    if (flagged.size() < kPreviewed) flagged.push_back(listed_caption(plan, item, 0));
  }
  tally_captions(plan, finding);
  if (!finding.problem.empty()) return problems.add(finding.problem);
  if (file.items.empty()) return;
  ++files.at(static_cast<size_t>(condition));
  if (condition == Condition::Foreign && plan.request.overwrite != true) return;
  const bool writes = plan.request.check != true;
  if (writes && first_writable.empty() && folder_problem(file.path).empty())
    first_writable = file.path;
  if (condition == Condition::Current) {
    tasks[file.number] = FileTask::Keep;
    earlier.shared_captions += std::ssize(file.items);
    is_within_larger_cache |= finding.earlier.dropped > 0;
    return;
  }
  if (writes && !folder_problem(file.path).empty()) {
    write_failure = folder_problem(file.path);
    if (reported_folder_problems_.insert(write_failure).second) problems.add(write_failure);
    return;
  }
  earlier.add(finding.earlier);
  const bool is_replaced = condition == Condition::Stale || condition == Condition::Foreign;
  tasks[file.number] = is_replaced ? FileTask::Replace : FileTask::Create;
  pending_captions += std::ssize(file.items);
  if (condition == Condition::Missing)
    bytes_needed += round_up(std::ssize(file.items) * plan.layout.row_bytes() + 512, 4096);
  if (plan.request.parts) unfinished_parts.insert(file.number % *plan.request.parts);
  if (!writes && condition == Condition::Damaged)
    problems.add(str("The file ", file.path, " is damaged."));
}

void Survey::tally_captions(const EmbeddingPlan& plan, const Finding& finding) {
  for (size_t at = 0; const size_t tokens : finding.tokens) {
    const CaptionItem& item = finding.file.items[at++];
    ++found;
    empty += item.caption.empty() ? 1 : 0;
    if (tokens > plan.max_tokens() && ++too_long == 1) first_too_long = item.key;
    if (item.has_more_lines && ++multi_line == 1) first_multi_line = item.caption_file;
    hashes_.push_back(hash_of(item.caption));
    if (preview.size() < kPreviewed) preview.push_back(listed_caption(plan, item, tokens));
    if ((item.caption.empty() || tokens > plan.max_tokens()) && flagged.size() < kPreviewed)
      flagged.push_back(listed_caption(plan, item, tokens));
  }
}

void Survey::check_earlier_work(const EmbeddingPlan& plan, int64_t item_count) {
  if (plan.format == CacheFormat::Safetensors) {
    std::error_code ignored;
    for (int64_t number = std::ssize(tasks); fs::exists(plan.shard_path(number), ignored); ++number)
      earlier.later_shards.push_back(plan.shard_path(number));
  }
  const bool is_trial = item_count == plan.request.limit;
  is_within_larger_cache |= is_trial && !earlier.later_shards.empty();
  if (pending_captions > 0 && plan.request.overwrite != true)
    conflict = earlier.conflict(plan, is_trial);
}

const std::string& Survey::folder_problem(const fs::path& file) {
  constexpr size_t kMaxCachedFolders = 4096;
  if (folder_problems_.size() > kMaxCachedFolders) folder_problems_.clear();
  const auto [known, is_new] = folder_problems_.try_emplace(file.parent_path());
  if (is_new) known->second = why_unwritable(nearest_existing(fs::absolute(file).parent_path()));
  return known->second;
}

FileTask Survey::task_of(const CacheFile& file) const {
  return file.number < std::ssize(tasks) ? tasks[file.number] : FileTask::Skip;
}

bool Survey::is_repeated(const std::string& caption) const {
  return std::ranges::binary_search(hashes_, hash_of(caption));
}

reply::Embedding Survey::report() const {
  return {.captions = {found, missing, empty, too_long, duplicate, pending_captions},
          .files = {files[0], files[1], files[2], files[3], files[4]},
          .bytes_needed = bytes_needed,
          .bytes_free = bytes_free,
          .unfinished_parts = unfinished_parts};
}

}  // namespace overpaint
