// Chooses the output path of each picture of a batch. A finished picture keeps its path, even when
// new inputs or values have changed its index.
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/errors.h"
#include "batch/outputs.h"

namespace overpaint {
namespace {

/// A file in the batch's folder that could be one of its outputs.
struct EarlierOutput {
  /// The path of the PNG, even if only the .json is saved.
  fs::path path;
  /// Empty for a file that no batch made. Of its settings, only the prompt and the seeds are kept.
  OutputRecord record;
};

/// How many levels of subfolders the batch's outputs can have.
int64_t depth_of_outputs(const Batch& batch) {
  const std::string pattern = batch.preset().settings.at("output");
  const int64_t depth =
      std::ranges::count(pattern.substr(std::min(pattern.find('{'), pattern.size())), '/');
  if (batch.picture_root().empty() || !contains(pattern, "{image}")) return depth;
  int64_t deepest = 0;
  for (const std::string& image :
       std::ranges::find(batch.preset().axes, "image", &Axis::name)->values) {
    const std::string relative = fs::path(image).lexically_relative(batch.picture_root());
    deepest = std::max<int64_t>(deepest, std::ranges::count(relative, '/'));
  }
  return depth + deepest;
}

/// Its result does not change as the batch makes its pictures, so shards that start at different
/// times agree.
class Placer {
 public:
  Placer(const Batch& batch, const std::vector<EarlierOutput>& earlier) : batch_(batch) {
    for (int64_t index = 0; index < batch.size(); ++index)
      pictures_.push_back({index, batch.output_name(index)});
    for (const EarlierOutput& output : earlier) {
      files_[output.path] = &output.record;
      const std::string& key =
          output.record.key.empty() ? output.record.old_key : output.record.key;
      if (!key.empty()) unclaimed_[key][output.path] = &output.record;
    }
  }

  /// Sets `outputs` to the paths that are not the default, by index. Returns true if any earlier
  /// output is one of this batch's pictures. Throws InputError if two would have the same name.
  bool place(std::map<int64_t, fs::path>& outputs) {
    hash_names_that_collide();
    if (!unclaimed_.empty()) claim_finished_files();
    const bool found_any = !numbers_.empty();
    number_new_pictures();
    outputs.clear();
    for (const PlacedPicture& picture : pictures_) {
      if (picture.path != picture.name.path(batch_.number_text(picture.index + 1), false))
        outputs[picture.index] = picture.path;
    }
    return found_any;
  }

 private:
  /// One picture of the batch, and the path that it gets.
  struct PlacedPicture {
    int64_t index;
    OutputName name;
    bool has_hash = false;
    std::string key = {};
    std::string old_key = {};
    std::string weight_names = {};
    /// Empty until a path is chosen.
    fs::path path = {};
  };

  fs::path path_with(const PlacedPicture& picture, int64_t number) const {
    return picture.name.path(batch_.number_text(number), picture.has_hash);
  }

  fs::path default_path(const PlacedPicture& picture) const {
    return path_with(picture, picture.index + 1);
  }

  /// True if the picture's name has been used for another prompt that was shortened to the same.
  bool collides_with_earlier_run(const PlacedPicture& picture) const {
    if (files_.empty() || !picture.name.shortens_prompt()) return false;
    if (files_.contains(picture.name.path(batch_.number_text(picture.index + 1), true)))
      return true;
    const auto found = files_.find(default_path(picture));
    if (found == files_.end() || !found->second->settings.contains("prompt")) return false;
    const BatchRequest request = batch_.unread_item(picture.index).request;
    return !request.caption_suffix &&
           found->second->settings["prompt"] != request.prompt.value_or("");
  }

  void hash_names_that_collide() {
    std::unordered_map<std::string, int> uses;
    for (const PlacedPicture& picture : pictures_) ++uses[default_path(picture)];
    std::unordered_set<std::string> names;
    for (PlacedPicture& picture : pictures_) {
      const fs::path plain = default_path(picture);
      picture.has_hash = uses[plain] > 1 || collides_with_earlier_run(picture);
      if (names.insert(default_path(picture)).second) continue;
      throw InputError("Two pictures would both be saved as ", plain,
                       ": put {index}, or each setting that varies, in the output's name.");
    }
  }

  void claim_finished_files() {
    for (PlacedPicture& picture : pictures_) {
      BatchItem item = batch_.item(picture.index);
      picture.key = std::move(item.key);
      picture.old_key = std::move(item.old_key);
      picture.weight_names = std::move(item.weight_names);
    }
    // Pictures of several models have the same key, and so may two of the same prompt. The files
    // that fit best are therefore given out first.
    for (const bool needs_weight_names : {true, false}) {
      for (const bool needs_default_path : {true, false}) {
        for (PlacedPicture& picture : pictures_) {
          claim(picture, picture.key, needs_weight_names, needs_default_path);
          claim(picture, picture.old_key, false, needs_default_path);
        }
      }
    }
  }

  void claim(PlacedPicture& picture, const std::string& key, bool needs_weight_names,
             bool needs_default_path) {
    if (!picture.path.empty() || !unclaimed_.contains(key)) return;
    auto& files = unclaimed_[key];
    auto [file, end] = std::pair(files.begin(), files.end());
    if (needs_default_path) std::tie(file, end) = files.equal_range(default_path(picture));
    for (; file != end; ++file) {
      if (needs_weight_names && file->second->weight_names != picture.weight_names) continue;
      const std::optional<int64_t> number = picture.name.number_in(file->first);
      if (!number) continue;
      numbers_.insert(*number);
      picture.path = file->first;
      files.erase(file);
      return;
    }
  }

  /// A new picture is numbered by its index. If a finished picture already has that number, the new
  /// one takes the lowest free number.
  void number_new_pictures() {
    for (PlacedPicture& picture : pictures_) {
      if (!picture.path.empty()) continue;
      if (!picture.name.has_index() || numbers_.insert(picture.index + 1).second)
        picture.path = default_path(picture);
    }
    int64_t number = 1;
    for (PlacedPicture& picture : pictures_) {
      if (!picture.path.empty()) continue;
      while (numbers_.contains(number) || files_.contains(path_with(picture, number))) ++number;
      picture.path = path_with(picture, number++);
    }
  }

  const Batch& batch_;
  std::vector<PlacedPicture> pictures_;
  std::unordered_map<std::string, const OutputRecord*> files_;
  /// By key and then by path, the earlier outputs that no picture has claimed yet.
  std::unordered_map<std::string, std::map<std::string, const OutputRecord*>> unclaimed_;
  /// The numbers that pictures have been given.
  std::unordered_set<int64_t> numbers_;
};

/// Returns the files sorted by path.
std::vector<EarlierOutput> find_earlier_outputs(const Batch& batch) {
  const Json& settings = batch.preset().settings;
  const BatchItem pattern{.request = settings_from_json<BatchRequest>(settings),
                          .output = settings.at("output").get<std::string>()};
  const fs::path extension = files_of(pattern).back().extension();
  const int64_t depth = depth_of_outputs(batch);
  std::vector<EarlierOutput> found;
  std::error_code error;
  fs::recursive_directory_iterator entry(batch.folder(),
                                         fs::directory_options::follow_directory_symlink |
                                             fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry.depth() >= depth) entry.disable_recursion_pending();
    if (entry->path().extension() != extension) continue;
    OutputRecord record = OutputRecord::read(*entry, batch.upgrades()).value_or(OutputRecord());
    std::erase_if(record.settings.get_ref<Json::object_t&>(), [](const auto& setting) {
      return setting.first != "prompt" && !setting.first.ends_with("seed");
    });
    found.push_back(
        {fs::path(*entry).replace_extension(pattern.output.extension()), std::move(record)});
  }
  std::ranges::sort(found, {}, &EarlierOutput::path);
  return found;
}

/// Guesses the first seed of the run that made those outputs, for a batch that sets no seed.
std::vector<uint64_t> first_seeds_of(const std::vector<EarlierOutput>& earlier) {
  constexpr size_t kMaxSeeds = 16;
  std::set<uint64_t> seeds;
  for (const EarlierOutput& output : earlier) {
    // The default variation seed is the seed plus 1.
    for (const auto& [name, offset] : {std::pair("seed", 0U), {"variation-seed", 1U}}) {
      const Json seed = output.record.settings.value(name, Json());
      if (seed.is_number_unsigned()) seeds.insert(seed.get<uint64_t>() - offset);
    }
  }
  // The pictures of a count have consecutive seeds.
  std::vector<uint64_t> first_seeds;
  for (const uint64_t seed : seeds) {
    if (!seeds.contains(seed - 1) && first_seeds.size() < kMaxSeeds) first_seeds.push_back(seed);
  }
  return first_seeds;
}

}  // namespace

void Batch::choose_seeds_and_names(const Request& request, uint64_t default_seed) {
  const bool seed_matters =
      !has_setting("seed") || (has_setting("variation-strength") && !has_setting("variation-seed"));
  const std::vector<EarlierOutput> earlier = find_earlier_outputs(*this);
  const auto finds_outputs_with = [&](uint64_t seed) {
    if (!request.seed) preset_.settings["seed"] = seed;
    if (!request.variation_seed) preset_.settings["variation-seed"] = seed + 1;
    return Placer(*this, earlier).place(outputs_);
  };
  if (finds_outputs_with(default_seed) || !seed_matters) return;
  // A folder that was renamed gives another seed, so the seeds of its pictures are tried too.
  const std::vector<uint64_t> seeds = first_seeds_of(earlier);
  if (!seeds.empty() && std::ranges::none_of(seeds, finds_outputs_with))
    finds_outputs_with(default_seed);
}

}  // namespace overpaint
