// Pictures in folders, and the captions that go with them.
#pragma once

#include "base/lines.h"
#include "media/picture_filter.h"

namespace overpaint {

/// Visits the pictures recursively, sorted by name. Skips hidden entries and links to a parent
/// folder. Returns a notice that names any files that are not pictures. Throws InputError.
[[nodiscard]] std::optional<std::string> each_picture_in(
    const fs::path& folder, const std::function<void(const fs::path&)>& visit,
    PictureFilter filter = PictureFilter());

/// The picture's path with `suffix` in place of its extension. "txt" stands for ".txt".
fs::path file_beside(const fs::path& picture, const std::string& suffix);

/// Trims a caption. Throws InputError, naming `place`, if it is not UTF-8 or is too long.
std::string clean_caption(std::string_view text, const std::function<std::string()>& place);

/// The first line of the caption file `path`, cleaned. `lines` is a new reader of that file.
std::string first_line_as_caption(LineReader& lines, const fs::path& path);

}  // namespace overpaint
