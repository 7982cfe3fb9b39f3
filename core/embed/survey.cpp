#include "embed/survey.h"

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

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

Survey::Survey(const EmbeddingPlan& plan, const Tokenizer& tokenizer, Problems& problems,
               Observer& observer) {
  std::vector<size_t> paths;
  Stopwatch since_told;
  plan.each_file([&](CacheFile file) {
    throw_if_cancelled(observer.stop());
    if (since_told.seconds() > 0.2) {
      observer.progress({.stage = "survey", .done = found + missing});
      since_told = {};
    }
    paths.push_back(hash_of(file.path));
    is_pending.push_back(false);
    if (!plan.shard.owns(file.number)) return;
    if (!bytes_free) bytes_free = free_bytes_at(file.path);
    for (const CaptionItem& item : file.read_captions()) {
      missing += item.is_missing ? 1 : 0;
      problems.add(item.problem);
    }
    for (const CaptionItem& item : file.items)
      count_caption(item, tokenizer, plan.layout.arrays.front().shape.front() - 2);
    if (!file.items.empty()) judge(plan, file, problems);
  });
  if (paths.empty())
    throw InputError("The input ", fs::path(plan.request.input.value()), " lists nothing.");
  refuse_clashes(plan, std::move(paths), problems);
  keep_repetitions(hashes_);
  duplicate = std::ssize(hashes_);
}

void Survey::count_caption(const CaptionItem& item, const Tokenizer& tokenizer,
                           size_t most_tokens) {
  constexpr size_t kPreviewed = 200;
  ++found;
  empty += item.caption.empty() ? 1 : 0;
  hashes_.push_back(hash_of(item.caption));
  // A token takes a byte at least.
  if (preview.size() == kPreviewed && item.caption.size() <= most_tokens) return;
  const size_t tokens = tokenizer.encode_as_transformers(item.caption).size();
  too_long += tokens > most_tokens ? 1 : 0;
  if (preview.size() < kPreviewed)
    preview.push_back({{"key", item.key}, {"caption", item.caption}, {"tokens", tokens}});
}

void Survey::judge(const EmbeddingPlan& plan, const CacheFile& file, Problems& problems) try {
  const Condition condition =
      condition_of(file.path, plan.fingerprint_of(file), plan.request.verify == true);
  ++files.at(static_cast<size_t>(condition));
  if (condition == Condition::Current ||
      (condition == Condition::Foreign && plan.request.overwrite != true))
    return;
  is_pending.back() = true;
  pending_captions += std::ssize(file.items);
  if (condition == Condition::Missing)
    bytes_needed += round_up(std::ssize(file.items) * plan.layout.row_bytes() + 512, 4096);
  if (plan.request.parts) unfinished_parts.insert(file.number % *plan.request.parts);
  if (plan.request.check == true && condition == Condition::Damaged)
    problems.add(str("The file ", file.path, " is damaged."));
} catch (const Error& error) {
  problems.add(error.what());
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
