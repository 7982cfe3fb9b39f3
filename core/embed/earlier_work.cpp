#include "embed/earlier_work.h"

#include <set>

#include "base/strings.h"
#include "embed/stamp.h"

namespace overpaint {

EarlierWork EarlierWork::in(const EmbeddingPlan& plan, const CacheFile& file,
                            const std::vector<CaptionItem>& unread) {
  const std::optional<Origin> origin = origin_of(file.path);
  const bool has_other_input = origin && origin->input != plan.layout.origin.input;
  EarlierWork work;
  if (plan.format != CacheFormat::Safetensors) {
    work.files_of_other_recipe = origin && origin->recipe == plan.layout.origin.recipe ? 0 : 1;
    work.lost_from_other_input = has_other_input ? 1 : 0;
    const bool is_numbered = plan.format == CacheFormat::Npy && file.items.front().picture.empty();
    work.of_unknown_input = !origin && is_numbered ? 1 : 0;
    return work;
  }

  const ShardListing shard = ShardListing::read(file.path);
  work.files_of_other_recipe = shard.recipe == plan.layout.recipe ? 0 : 1;
  std::map<std::string_view, std::string_view> wanted;
  std::set<std::string_view> captions;
  for (const CaptionItem& item : file.items) {
    wanted[item.key] = item.caption;
    captions.insert(item.caption);
  }
  std::set<std::string_view> unread_keys;
  for (const CaptionItem& item : unread) unread_keys.insert(item.key);
  work.added = std::ssize(wanted);
  for (size_t row = 0; row < shard.keys.size(); ++row) {
    const auto same_key = wanted.find(shard.keys[row]);
    if (same_key == wanted.end()) {
      ++work.dropped;
      if (unread_keys.contains(shard.keys[row])) ++work.dropped_as_unread;
    } else if (same_key->second == shard.captions[row]) {
      --work.added;
    }
    if (captions.contains(shard.captions[row])) {
      ++work.shared_captions;
    } else if (has_other_input || !origin) {
      ++work.lost_from_other_input;
    }
  }
  if (has_other_input) work.dropped_from_other_input = work.dropped;
  return work;
}

void EarlierWork::add(const EarlierWork& other) {
  files_of_other_recipe += other.files_of_other_recipe;
  shared_captions += other.shared_captions;
  lost_from_other_input += other.lost_from_other_input;
  dropped += other.dropped;
  dropped_from_other_input += other.dropped_from_other_input;
  dropped_as_unread += other.dropped_as_unread;
  of_unknown_input += other.of_unknown_input;
  added += other.added;
}

std::string EarlierWork::conflict(const EmbeddingPlan& plan, bool is_trial) const {
  const std::string place =
      plan.request.output ? str("in ", fs::path(*plan.request.output)) : "beside the pictures";
  const char* advice = " Choose another output folder, or set overwrite.";
  if (is_trial && files_of_other_recipe > 0) {
    return str("A job with a limit would replace finished embeddings ", place,
               " with those of another model or other settings.", advice);
  }
  if (is_trial && (dropped > 0 || !later_shards.empty())) {
    return str("A job with a limit would cut down the finished embeddings ", place, ".", advice);
  }
  if (dropped_as_unread > 0) {
    return str("The embeddings ", place, " would lose ", counted(dropped_as_unread, "finished row"),
               " whose captions cannot be read now.", advice);
  }
  if (of_unknown_input > 0) {
    return str("An earlier release made ", counted(of_unknown_input, "file"), " ", place,
               " from other prompts, or with another model or other settings.", advice);
  }
  // The same input, moved and then edited a little, still has most of its captions: allow that.
  if (dropped_from_other_input > 0 ||
      (lost_from_other_input > 0 && lost_from_other_input >= shared_captions)) {
    return str("The embeddings ", place, " were made from another input, and ",
               counted(std::max(lost_from_other_input, dropped_from_other_input), "caption"),
               " of it would be lost.", advice);
  }
  return "";
}

}  // namespace overpaint
