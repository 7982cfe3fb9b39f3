#include "models/locate.h"

#include <algorithm>

#include "base/errors.h"
#include "models/catalogue.h"
#include "models/hub/cache.h"
#include "models/hub/repository.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

Location at_path(const fs::path& path) {
  if (fs::is_directory(path)) return {std::make_unique<FolderFiles>(path)};
  return {nullptr, path};
}

/// The name may have the extension, and folders before it with either kind of slash.
std::vector<fs::path> paths_named(std::string name, Observer& observer) {
  std::ranges::replace(name, '\\', '/');
  const std::string ending = "/" + lower_case(name);
  const std::string_view last_part = std::string_view(ending).substr(ending.rfind('/') + 1);
  const auto found = cached_models_in_folders(observer.stop());
  std::vector<fs::path> paths;
  for (size_t index = 0; index < found->paths.size(); ++index) {
    if (!last_part.starts_with(found->lower_names[index])) continue;
    const fs::path& path = found->paths[index];
    const std::string bare = (path.parent_path() / library_name(path)).string();
    if (lower_case(bare).ends_with(ending) || lower_case(path.string()).ends_with(ending)) {
      paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace

std::optional<fs::path> find_in_library(const std::string& name, FileKind kind,
                                        int64_t context_width, Observer& observer) {
  constexpr int kRightKind = 4;
  std::optional<fs::path> best;
  int best_fit = -1;
  const auto consider = [&](const std::vector<fs::path>& paths) {
    for (const fs::path& path : paths) {
      const reply::LibraryEntry entry = describe_library_entry(path);
      const int fit = (entry.kind == name_of(kind) ? kRightKind : 0) +
                      (entry.context_width == context_width ? 2 : 0) + (entry.name == name ? 1 : 0);
      if (fit > best_fit) std::tie(best, best_fit) = std::pair(path, fit);
    }
  };
  consider(paths_named(name, observer));
  for (const char* file : {"/diffusion_pytorch_model", "/diffusion_pytorch_model.fp16"}) {
    if (kind == FileKind::ControlNet) consider(paths_named(name + file, observer));
  }
  if (kind == FileKind::Lora && best_fit < kRightKind && !contains(name, "/")) {
    consider(find_loras_by_alias(name, observer));
  }
  return best;
}

Location locate(const std::string& name, FileKind kind, Observer& observer, int64_t context_width) {
  if (name == kStarterModel) return at_path(starter_folder());
  if (name == kStarterControl) return at_path(resource_folder() / kStarterControl);
  if (std::error_code ignored; fs::exists(name, ignored)) return at_path(name);
  if (const auto path = find_in_library(name, kind, context_width, observer)) return at_path(*path);

  const auto [repository, file] = HubName(name);
  if (!hub::is_repository_name(repository) || file.has_value() != has_weights_extension(name)) {
    throw InputError("The name ", fs::path(name), " is not ", phrase_for(kind),
                     " at that path or in the model folders, nor a hub name of the form ",
                     "owner/model.");
  }
  const hub::Cache cache(hub::Environment::read().cache, repository);
  const auto warning = licence_warning(repository);
  if (warning && !(file ? cache.find(*file) : find_cached_model(repository)))
    observer.notice(*warning);
  auto files = std::make_unique<hub::Repository>(repository, hub::Environment::read(), observer);
  if (!file) return {std::move(files)};
  return {nullptr, files->require({*file})};
}

HubName::HubName(const std::string& name) {
  const size_t second_slash = name.find('/', name.find('/') + 1);
  repository = name.substr(0, second_slash);
  if (second_slash != std::string::npos) file = name.substr(second_slash + 1);
}

bool is_downloaded(const std::string& name) {
  const auto [repository, file] = HubName(name);
  return file && hub::Cache(hub::Environment::read().cache, repository).find(*file);
}

}  // namespace overpaint
