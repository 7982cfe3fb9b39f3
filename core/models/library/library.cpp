#include "models/library/library.h"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "base/errors.h"
#include "base/numbers.h"
#include "models/hub/cache.h"
#include "models/library/folders.h"
#include "models/library/identity.h"
#include "protocol/reply_json.h"
#include "settings/controls.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// The index only saves time, so one of another version or with any fault is simply rebuilt.
constexpr int kIndexVersion = 1;
/// Raised whenever files are recognised that were not before. An older record is made again.
constexpr int kRecordRevision = 4;

fs::path index_file() { return cache_folder() / "library.json"; }

/// Returns the index, which maps each path to {"revision", "stamp", "entry", "can_be_default"}.
Json read_index() try {
  Json index = parse_json(read_file(index_file(), kGibibyte), "the index");
  const bool current = index.at("version") == kIndexVersion && index.at("by") == OVERPAINT_VERSION;
  return current && index.at("files").is_object() ? std::move(index["files"]) : Json::object();
} catch (const std::exception&) {
  return Json::object();
}

void write_index(const Json& files, Observer& observer) try {
  make_folder(cache_folder());
  write_file(index_file(),
             json_text({{"version", kIndexVersion}, {"by", OVERPAINT_VERSION}, {"files", files}}));
} catch (const Error& error) {
  observer.notice(error.what());
}

fs::path sidecar(const fs::path& model, const char* ending) {
  return model.parent_path() / (library_name(model) + ending);
}

/// Returns a text that changes whenever a file behind the path's library entry does.
std::string stamp_of(const fs::path& path) {
  const std::string own = file_stamp(path);
  const std::string configs =
      file_stamp(path / "unet/config.json") + file_stamp(path / "transformer/config.json") +
      file_stamp(path / "config.json") + file_stamp(path / "model_index.json");
  return (own.empty() ? configs : own) + " " + file_stamp(sidecar(path, ".json")) + " " +
         file_stamp(sidecar(path, ".civitai.info"));
}

/// A1111's notes on a model, and those that Civitai's helpers save.
void add_notes(const fs::path& path, reply::LibraryEntry& entry) try {
  if (const fs::path info = sidecar(path, ".civitai.info"); !file_stamp(info).empty()) {
    const Config words = Config::read(info)["trainedWords"];
    std::vector<std::string> triggers;
    for (const Config& word : words.is_list() ? words.items() : std::vector<Config>()) {
      triggers.push_back(word.text());
    }
    entry.triggers = join(triggers);
  }
  if (const fs::path file = sidecar(path, ".json"); !file_stamp(file).empty()) {
    const Config notes = Config::read(file);
    if (const auto text = notes["activation text"].text(""); !text.empty()) entry.triggers = text;
    entry.description = notes["description"].text("").substr(0, 2000);
    const double weight = parse_number(notes["preferred weight"].spelling()).value_or(0);
    if (weight != 0) entry.weight = weight;
  }
} catch (const Error& error) {
  entry.description = error.what();
}

/// The hub's diffusers models by name, and its loose files of weights. The files of other
/// repositories give entries of the kind "other", which are left out later.
std::vector<std::pair<fs::path, std::string>> find_models_in_hub_cache() {
  std::vector<std::pair<fs::path, std::string>> found;
  const fs::path root = hub::Environment::read().cache;
  for (const std::string& name : hub::Cache::repositories(root)) {
    const hub::Cache cache(root, name);
    const auto snapshot = cache.find(".");
    if (!snapshot) continue;
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(*snapshot, ignored)) {
      if (has_weights_extension(path))
        found.emplace_back(path, name + "/" + path.filename().string());
    }
    if (const auto folder = find_cached_model(name)) found.emplace_back(*folder, name);
  }
  return found;
}

/// Shards are named as in "model-00002-of-00003". A file that is no shard counts as the last.
bool is_last_shard(const fs::path& path) {
  const std::string name = path.filename();
  const size_t at = name.find("-of-");
  return at == std::string::npos || at < 5 || name.substr(at - 5, 5) == name.substr(at + 4, 5);
}

reply::LibraryEntry entry_of(const fs::path& path, const Identity& identity) {
  std::error_code not_a_file;
  const auto bytes = static_cast<int64_t>(fs::file_size(path, not_a_file));
  reply::LibraryEntry entry{.name = library_name(path),
                            .alias = identity.alias,
                            .source = path,
                            .kind = name_of(identity.kind),
                            .family = identity.family,
                            .context_width = identity.context_width,
                            .problem = identity.problem,
                            .bytes = file_stamp(path).empty() ? 0 : bytes};
  if (identity.kind == FileKind::ControlNet) entry.name = control_label(path);
  add_notes(path, entry);
  return entry;
}

/// Returns nothing if the index's record is damaged, or its file has changed.
std::optional<reply::LibraryEntry> current_entry(const Json& record, const std::string& stamp) try {
  if (record.at("stamp") != stamp || record.at("revision") != kRecordRevision) return std::nullopt;
  return record.at("entry").get<reply::LibraryEntry>();
} catch (const std::exception&) {
  return std::nullopt;
}

struct ScannedFile {
  fs::path path;
  /// Empty for a file in the user's folders.
  std::string hub_name = {};
  std::string stamp = {};
  Json record = {};
  std::optional<reply::LibraryEntry> entry = {};

  void read_header() {
    const Identity identity = identify(path);
    entry = entry_of(path, identity);
    if (!hub_name.empty()) entry->name = entry->source = hub_name;
    record = {{"revision", kRecordRevision},
              {"stamp", stamp},
              {"entry", *entry},
              {"can_be_default", identity.can_be_default}};
  }
};

/// Reads on all cores, until the time is up or the job is cancelled. Folders and large files come
/// first, since nothing can be painted without a checkpoint.
void read_headers(const std::vector<ScannedFile*>& files, std::optional<double> seconds,
                  Observer& observer) {
  std::vector<std::pair<uintmax_t, ScannedFile*>> by_size;
  by_size.reserve(files.size());
  // A folder has no size, and gets the largest number.
  for (std::error_code ignored; ScannedFile * file : files)
    by_size.emplace_back(fs::file_size(file->path, ignored), file);
  std::ranges::sort(by_size, std::greater());

  const Stopwatch stopwatch;
  std::atomic<size_t> next = 0;
  const auto read_some = [&] {
    for (size_t index = next++; index < by_size.size(); index = next++) {
      by_size[index].second->read_header();
      if (observer.stop().stop_requested() || (seconds && stopwatch.seconds() > *seconds)) return;
    }
  };
  constexpr unsigned kMostThreads = 16;
  std::vector<std::future<void>> workers(std::min<size_t>(
      files.size(), std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, read_some);
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(250)) == std::future_status::timeout)
      observer.progress(
          {"scan", "", std::min(static_cast<int64_t>(next), std::ssize(files)), std::ssize(files)});
    worker.get();
  }
}

}  // namespace

bool has_cached_denoiser(const std::string& name) {
  const auto snapshot = hub::Cache(hub::Environment::read().cache, name).find(".");
  if (!snapshot) return false;
  for (const char* folder : {"unet", "transformer", "."}) {
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(*snapshot / folder, ignored)) {
      if (has_weights_extension(path) && path.filename().string().starts_with("diffusion_") &&
          is_last_shard(path))
        return true;
    }
  }
  return false;
}

std::optional<fs::path> find_cached_model(const std::string& name) {
  const auto index = hub::Cache(hub::Environment::read().cache, name).find("model_index.json");
  if (!index || !has_cached_denoiser(name)) return std::nullopt;
  return index->parent_path();
}

std::string library_name(const fs::path& path) {
  return (has_weights_extension(path) ? path.stem() : path.filename()).string();
}

reply::LibraryEntry describe_library_entry(const fs::path& path) {
  return entry_of(path, identify(path));
}

reply::Library scan_library(Observer& observer, std::optional<double> seconds) {
  const FoundModels own = find_models_in_folders(observer.stop());
  std::vector<ScannedFile> all;
  all.reserve(own.paths.size());
  for (const fs::path& path : own.paths) all.push_back({path});
  for (auto& [path, name] : find_models_in_hub_cache()) all.push_back({path, name});

  Json known = read_index();
  std::vector<ScannedFile*> unread;
  for (ScannedFile& file : all) {
    file.stamp = stamp_of(file.path);
    if (known.contains(file.path.string())) file.record = std::move(known[file.path.string()]);
    file.entry = current_entry(file.record, file.stamp);
    if (!file.entry) unread.push_back(&file);
  }
  read_headers(unread, seconds, observer);

  Json index = Json::object();
  reply::Library library{.folders = library_folders(), .problems = own.problems};
  for (ScannedFile& file : all) {
    if (!file.entry) {
      library.unread = library.unread.value_or(0) + 1;
      continue;
    }
    index[file.path.string()] = std::move(file.record);
    if (file.hub_name.empty() || file.entry->kind != "other")
      library.files.push_back(std::move(*file.entry));
  }
  if (!unread.empty() || known.size() != index.size()) write_index(index, observer);
  throw_if_cancelled(observer.stop());
  return library;
}

std::vector<fs::path> find_loras_by_alias(const std::string& alias, Observer& observer) {
  // A scan calls stat on every file, so its results are cached until a folder changes.
  static std::mutex mutex;
  static std::shared_ptr<const FoundModels> scanned;
  static std::map<std::string, std::vector<fs::path>> by_alias;
  const std::scoped_lock lock(mutex);
  const auto found = cached_models_in_folders(observer.stop());
  if (found->paths.empty()) return {};
  const std::string key = lower_case(alias);
  if (found != scanned || !by_alias.contains(key)) {
    const reply::Library library = scan_library(observer);
    by_alias.clear();
    for (const reply::LibraryEntry& entry : library.files) {
      const std::string name = lower_case(entry.alias.value_or(""));
      // The hub's files are listed by name, and are not in the user's folders.
      if (!name.empty() && entry.source.starts_with('/')) by_alias[name].emplace_back(entry.source);
    }
    scanned = found;
  }
  return by_alias.contains(key) ? by_alias.at(key) : std::vector<fs::path>();
}

std::optional<std::string> first_known_checkpoint() {
  Json index = read_index();
  for (auto [path, record] : index.items()) {
    if (!record.is_object() || !record["entry"].is_object()) continue;
    Json& entry = record["entry"];
    if (entry["kind"] != "checkpoint" || !entry["source"].is_string()) continue;
    const bool is_current = record["stamp"] == stamp_of(path) && record.contains("can_be_default");
    if (is_current ? record["can_be_default"] == true : identify(path).can_be_default)
      return entry["source"];
  }
  return std::nullopt;
}

std::optional<fs::path> find_preview(const fs::path& model) {
  for (const char* infix : {".preview.", "."}) {
    for (const char* extension : {"png", "jpg", "jpeg", "webp", "gif"}) {
      fs::path path = sidecar(model, str(infix, extension).c_str());
      if (!file_stamp(path).empty()) return path;
    }
  }
  return std::nullopt;
}

}  // namespace overpaint
