#include "models/library/folders.h"

#include <QRegularExpression>
#include <algorithm>
#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "base/config.h"
#include "base/job_lock.h"
#include "base/system.h"
#include "models/library/library.h"
#include "models/yaml.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

constexpr int kFoldersFileVersion = 1;
constexpr int kMaxFolderDepth = 32;

fs::path folders_file() { return config_folder() / "folders.json"; }

fs::path clean_path(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

void edit_folders(const std::function<void(std::vector<fs::path>&)>& edit) {
  std::unique_ptr<JobLock> lock;
  while (!(lock = JobLock::try_lock(config_folder() / "folders.lock"))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  std::vector<fs::path> folders = library_folders();
  edit(folders);
  write_file(folders_file(),
             json_text({{"version", kFoldersFileVersion}, {"folders", folders}}) + "\n");
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// A folder that has one of these under models/ is an installation, and only they are searched.
bool marks_installation(const std::string& folder) {
  static const std::set<std::string> names{
      "stable-diffusion", "checkpoints", "diffusers", "vae", "lora", "loras",
      "lycoris",          "embeddings"};
  return names.contains(lower_case(folder));
}

bool is_model_subfolder(const std::string& folder) {
  static const std::set<std::string> names{
      "diffusion_models", "unet",      "text_encoders", "text_encoder", "clip",
      "controlnet",       "ipadapter", "clip_vision",   "esrgan",       "realesrgan",
      "upscale_models",   "vae-taesd", "vae_approx"};
  return marks_installation(folder) || names.contains(lower_case(folder));
}

fs::path expand(const std::string& base) {
  static const QRegularExpression variable(R"(\$(?:(\w+)|\{(\w+)\}))");
  QString text = QString::fromStdString(base);
  for (const QRegularExpressionMatch& use : variable.globalMatch(QString(text))) {
    const QByteArray name = (use.captured(1) + use.captured(2)).toUtf8();
    text.replace(use.captured(), qEnvironmentVariable(name, use.captured()));
  }
  return expand_home(text.toStdString());
}

std::vector<fs::path> read_extra_paths(const fs::path& file, std::vector<std::string>& problems) {
  return read_yaml(file, [&](const YAML::Node& sections) {
    if (!sections.IsMap() && !sections.IsNull()) {
      throw InputError("The file ", file, " does not list sections of model folders.");
    }
    std::vector<fs::path> folders;
    for (const auto& section : sections) {
      if (section.second.IsNull()) continue;
      const YAML::Node& kinds = section.second;
      const fs::path base = file.parent_path() / expand(kinds["base_path"].as<std::string>(""));
      const size_t earlier = folders.size();
      for (const auto& kind : kinds) {
        if (!is_model_subfolder(kind.first.as<std::string>()) || kind.second.IsNull()) continue;
        for (const QString& line :
             QString::fromStdString(kind.second.as<std::string>()).split('\n')) {
          if (!line.trimmed().isEmpty()) folders.push_back(base / line.trimmed().toStdString());
        }
      }
      // It is usual for some of a section's folders to be missing, but not for all.
      const auto own = std::span(folders).subspan(earlier);
      if (!own.empty() && std::ranges::none_of(own, is_folder)) {
        problems.push_back(str("No model folder of the section ", section.first.as<std::string>(),
                               " in ", file, " can be found, such as ", own.front(), "."));
      }
    }
    return folders;
  });
}

/// When the folders and files that a search depends on last changed. A folder changes whenever an
/// entry is added to it, removed or renamed.
class ChangeTimes {
 public:
  void watch(const fs::path& path) {
    using namespace std::chrono_literals;
    const fs::file_time_type time = time_of(path);
    times_.emplace_back(path, time);
    // A second change within one tick of the file system's clock would leave the time as it is.
    const fs::file_time_type now = fs::file_time_type::clock::now();
    const auto tick = time.time_since_epoch() % 10ms == 0ns ? 2000ms : 20ms;
    if (time > now - tick && time < now + tick) are_too_recent_ = true;
  }

  bool are_unchanged() const {
    return !are_too_recent_ && std::ranges::all_of(times_, [](const auto& entry) {
      return time_of(entry.first) == entry.second;
    });
  }

 private:
  /// Returns the minimum time for a missing path.
  static fs::file_time_type time_of(const fs::path& path) {
    std::error_code missing;
    return fs::last_write_time(path, missing);
  }

  std::vector<std::pair<fs::path, fs::file_time_type>> times_;
  bool are_too_recent_ = false;
};

/// The order of fs::path, at a fraction of the cost of comparing part by part.
bool path_comes_before(const fs::path& first, const fs::path& second) {
  const auto [left, right] = std::ranges::mismatch(first.native(), second.native());
  if (right == second.native().end()) return false;
  if (left == first.native().end() || *left == '/') return true;
  return *right != '/' && static_cast<uint8_t>(*left) < static_cast<uint8_t>(*right);
}

class Search {
 public:
  Search(const std::vector<fs::path>& roots, const std::stop_token& stop) : stop_(stop) {
    for (const fs::path& root : roots) look_in_root(root);
    std::ranges::sort(found.paths, path_comes_before);
    for (const fs::path& path : found.paths) {
      found.lower_names.push_back(lower_case(library_name(path)));
    }
  }

  FoundModels found;
  ChangeTimes change_times;

 private:
  void look_in_root(const fs::path& root) {
    for (const char* part : {".", "models", "extra_model_paths.yaml"})
      change_times.watch(root / part);
    if (!is_folder(root)) {
      found.problems.push_back(str("The model folder ", root, " cannot be found."));
      return;
    }
    bool is_installation = false;
    for (const fs::path& folder : fs::directory_iterator(root / "models", ignored_)) {
      if (!is_model_subfolder(folder.filename())) continue;
      is_installation |= marks_installation(folder.filename());
      look_in(folder, 0);
    }
    look_in(is_installation ? root / "embeddings" : root, 0);
    if (is_installation) look_in(root / "extensions/sd-webui-controlnet/models", 0);
    if (!fs::exists(root / "extra_model_paths.yaml", ignored_)) return;
    try {
      for (const fs::path& extra :
           read_extra_paths(root / "extra_model_paths.yaml", found.problems))
        look_in(extra, 0);
    } catch (const InputError& error) {
      found.problems.emplace_back(error.what());
    }
  }

  void look_in(const fs::path& folder, int depth) {
    throw_if_cancelled(stop_);
    change_times.watch(folder);
    // Links may lead to one folder twice, or in a circle.
    if (depth > kMaxFolderDepth || !seen_.insert(fs::canonical(folder, ignored_)).second) return;
    if (fs::exists(folder / "model_index.json", ignored_))
      return found.paths.push_back(clean_path(folder));
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored_)) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_directory(ignored_)) {
        look_in(entry.path(), depth + 1);
      } else if (has_weights_extension(entry.path())) {
        found.paths.push_back(entry.path());
      }
    }
  }

  const std::stop_token& stop_;
  std::set<fs::path> seen_;
  std::error_code ignored_;
};

}  // namespace

std::vector<fs::path> library_folders() {
  if (file_stamp(folders_file()).empty()) return {};
  const Config file = Config::read(folders_file());
  file.require_version(kFoldersFileVersion);
  std::vector<fs::path> folders;
  for (const Config& folder : file["folders"].items()) folders.emplace_back(folder.text());
  return folders;
}

void add_library_folder(const fs::path& folder) {
  if (!is_folder(folder)) throw InputError("There is no folder ", folder, ".");
  edit_folders([&](std::vector<fs::path>& folders) {
    if (std::ranges::count(folders, clean_path(folder)) == 0) folders.push_back(clean_path(folder));
  });
}

void remove_library_folder(const fs::path& folder) {
  edit_folders([&](std::vector<fs::path>& folders) {
    if (folder.empty() || std::erase(folders, clean_path(folder)) == 0) {
      throw InputError("The folder ", folder, " is not one of the model folders.");
    }
  });
}

FoundModels find_models_in_folders(const std::stop_token& stop) {
  return Search(library_folders(), stop).found;
}

std::shared_ptr<const FoundModels> cached_models_in_folders(const std::stop_token& stop) {
  static std::mutex mutex;
  static std::vector<fs::path> searched_roots;
  static ChangeTimes change_times;
  static std::shared_ptr<const FoundModels> found;
  const std::scoped_lock lock(mutex);
  std::vector<fs::path> roots = library_folders();
  if (!found || roots != searched_roots || !change_times.are_unchanged()) {
    Search search(roots, stop);
    found = std::make_shared<const FoundModels>(std::move(search.found));
    change_times = std::move(search.change_times);
    searched_roots = std::move(roots);
  }
  return found;
}

}  // namespace overpaint
