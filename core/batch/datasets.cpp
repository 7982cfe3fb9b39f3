#include "batch/datasets.h"

#include <algorithm>
#include <set>

#include "base/errors.h"

namespace overpaint {
namespace {

void walk(const fs::path& folder, std::set<fs::path> above, PictureFilter& filter,
          const std::function<void(const fs::path&)>& visit) {
  constexpr size_t kDeepest = 64;
  if (!above.insert(fs::canonical(folder)).second) return;
  if (above.size() > kDeepest)
    throw InputError("The folder ", folder, " lies deeper than the limit of ", kDeepest, ".");
  // A folder may hold a million pictures, so their names share one string.
  std::string names;
  std::vector<uint32_t> starts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    std::error_code broken_link;
    const bool is_folder = entry.is_directory(broken_link);
    if (name.native().starts_with('.') || !(is_folder || filter.takes(entry.path()))) continue;
    starts.push_back(names.size());
    names.append(name).append(is_folder ? "/" : "").push_back('\0');
  }
  const auto name_at = [&](uint32_t start) { return std::string_view(&names[start]); };
  std::ranges::sort(starts, {}, name_at);
  for (const uint32_t start : starts) {
    if (name_at(start).ends_with('/')) {
      walk(folder / name_at(start), above, filter, visit);
    } else {
      visit(folder / name_at(start));
    }
  }
}

}  // namespace

std::optional<std::string> each_picture_in(const fs::path& folder,
                                           const std::function<void(const fs::path&)>& visit,
                                           PictureFilter filter) try {
  walk(folder, {}, filter, visit);
  return filter.notice();
} catch (const fs::filesystem_error& error) {
  throw InputError("Cannot read ", error.path1(), ": ", error.code().message(), ".");
}

fs::path file_beside(const fs::path& picture, const std::string& suffix) {
  return fs::path(picture).replace_extension().concat(contains(suffix, ".") ? suffix
                                                                            : "." + suffix);
}

std::string clean_caption(std::string_view text, const std::function<std::string()>& place) {
  constexpr size_t kMaxCaptionBytes = 20'000;
  text = trimmed(text);
  if (text.size() > kMaxCaptionBytes)
    throw InputError("", place(), " is over the limit of ", kMaxCaptionBytes, " bytes.");
  if (!is_utf8(text))
    throw InputError("", place(), " is not UTF-8: save it again in that encoding.");
  return std::string(text);
}

std::string first_line_as_caption(LineReader& lines, const fs::path& path) {
  return clean_caption(lines.next().value_or(""), [&] { return str("The caption in ", path); });
}

}  // namespace overpaint
