#include "embed/survey.h"

#include <atomic>
#include <thread>

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

constexpr size_t kPreviewed = 200;

/// Sorts them, and leaves one for each repetition.
void keep_repetitions(std::vector<size_t>& hashes) {
  std::ranges::sort(hashes);
  size_t kept = 0;
  for (size_t at = 1; at < hashes.size(); ++at) {
    if (hashes[at] == hashes[at - 1]) hashes[kept++] = hashes[at];
  }
  hashes.resize(kept);
  hashes.shrink_to_fit();
}

size_t hash_of(const std::string& text) { return std::hash<std::string>()(text); }

void refuse_clashes(const EmbeddingPlan& plan, std::vector<size_t> paths, Problems& problems) {
  keep_repetitions(paths);
  if (paths.empty()) return;
  std::map<fs::path, std::string> writers;
  std::string first;
  plan.each_file([&](const CacheFile& file) {
    if (writers.size() > Problems::kMostKept ||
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

std::optional<int64_t> free_bytes_at(fs::path path) {
  std::error_code error;
  for (path = fs::absolute(path); !fs::exists(path, error) && path.has_relative_path();)
    path = path.parent_path();
  const fs::space_info space = fs::space(path, error);
  return error ? std::nullopt : std::optional(static_cast<int64_t>(space.available));
}

}  // namespace

void Problems::add(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  ++count;
  if (first.size() < kMostKept) first.push_back(problem);
  observer_.problem(problem);
}

/// What can be found out about one file without the others.
struct Survey::Finding {
  CacheFile file;
  std::vector<CaptionItem> lacking = {};
  /// For each caption; 0 where it is too short to matter.
  std::vector<size_t> tokens = {};
  Condition condition = Condition::Missing;
  std::string problem = {};

  void examine(const EmbeddingPlan& plan, const Tokenizer& tokenizer, size_t uncounted_bytes) try {
    lacking = file.read_captions();
    for (const CaptionItem& item : file.items) {
      tokens.push_back(item.caption.size() > uncounted_bytes
                           ? tokenizer.encode_as_transformers(item.caption).size()
                           : 0);
    }
    if (!file.items.empty())
      condition = condition_of(file.path, plan.fingerprint_of(file), plan.request.verify == true);
  } catch (const std::exception& error) {
    problem = explain(error);
  }
};

Survey::Survey(const EmbeddingPlan& plan, const Tokenizer& tokenizer, Problems& problems,
               Observer& observer) {
  constexpr size_t kGroupItems = 1024;
  std::vector<size_t> paths;
  std::vector<Finding> group;
  const auto examine_group = [&] {
    // A token takes a byte at least.
    const size_t uncounted_bytes = preview.size() < kPreviewed ? 0 : plan.most_tokens();
    // Most of this waits for the disk, so there are more readers than cores. A shard is large.
    const int readers = plan.format == CacheFormat::Safetensors ? 1 : 8;
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads(readers);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (size_t at = 0; (at = next++) < group.size() && !observer.stop().stop_requested();)
          group[at].examine(plan, tokenizer, uncounted_bytes);
      });
    }
    threads.clear();
    throw_if_cancelled(observer.stop());
    for (const Finding& finding : group) tally(plan, finding, problems);
    group.clear();
    observer.progress({.stage = "survey", .done = found + missing});
  };
  plan.each_file([&](CacheFile file) {
    paths.push_back(hash_of(file.path));
    is_pending.push_back(false);
    if (!plan.shard.owns(file.number)) return;
    if (!bytes_free) bytes_free = free_bytes_at(file.path);
    group.push_back({std::move(file)});
    if (group.size() * group.front().file.items.size() >= kGroupItems) examine_group();
  });
  examine_group();
  if (paths.empty())
    throw InputError("The input ", fs::path(plan.request.input.value()), " lists nothing.");
  refuse_clashes(plan, std::move(paths), problems);
  keep_repetitions(hashes_);
  duplicate = std::ssize(hashes_);
}

void Survey::tally(const EmbeddingPlan& plan, const Finding& finding, Problems& problems) {
  const auto& [file, lacking, tokens, condition, problem] = finding;
  for (const CaptionItem& item : lacking) {
    missing += item.is_missing ? 1 : 0;
    problems.add(item.problem);
  }
  for (size_t at = 0; at < tokens.size(); ++at) {
    const CaptionItem& item = file.items[at];
    ++found;
    empty += item.caption.empty() ? 1 : 0;
    too_long += tokens[at] > plan.most_tokens() ? 1 : 0;
    hashes_.push_back(hash_of(item.caption));
    if (preview.size() < kPreviewed)
      preview.push_back({{"key", item.key}, {"caption", item.caption}, {"tokens", tokens[at]}});
  }
  if (!problem.empty()) return problems.add(problem);
  if (file.items.empty()) return;
  ++files.at(static_cast<size_t>(condition));
  if (condition == Condition::Current ||
      (condition == Condition::Foreign && plan.request.overwrite != true))
    return;
  is_pending[file.number] = true;
  pending_captions += std::ssize(file.items);
  if (condition == Condition::Missing)
    bytes_needed += round_up(std::ssize(file.items) * plan.layout.row_bytes() + 512, 4096);
  if (plan.request.parts) unfinished_parts.insert(file.number % *plan.request.parts);
  if (plan.request.check == true && condition == Condition::Damaged)
    problems.add(str("The file ", file.path, " is damaged."));
}

bool Survey::is_repeated(const std::string& caption) const {
  return std::ranges::binary_search(hashes_, hash_of(caption));
}

Json Survey::to_json() const {
  return {{"captions",
           {{"found", found},
            {"missing", missing},
            {"empty", empty},
            {"too_long", too_long},
            {"duplicate", duplicate},
            {"pending", pending_captions}}},
          {"files",
           {{"missing", files[0]},
            {"damaged", files[1]},
            {"stale", files[2]},
            {"current", files[3]},
            {"foreign", files[4]}}},
          {"bytes_needed", bytes_needed},
          {"bytes_free", bytes_free ? Json(*bytes_free) : Json()},
          {"unfinished_parts", unfinished_parts}};
}

}  // namespace overpaint
