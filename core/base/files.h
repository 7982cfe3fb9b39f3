#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace overpaint {

namespace fs = std::filesystem;

/// The whole file. Throws InputError if it is unreadable or larger than `limit` bytes.
std::string read_file(const fs::path& path, int64_t limit);

/// Replaces the file in one step: a reader, or a crash, sees the old bytes or the new.
void write_file(const fs::path& path, std::string_view bytes);

using ByteSink = std::function<void(std::string_view)>;

/// The same for a file too large to hold: `produce` hands over its bytes piece by piece.
void write_file(const fs::path& path, const std::function<void(const ByteSink&)>& produce);

/// A leading "~" stands for the home folder, as in a shell.
std::string expand_home(const std::string& path);

/// Makes the folder and its parents. Throws InputError.
void make_folder(const fs::path& path);

/// Changes when the file is edited or replaced. It is empty if there is no such file.
std::string file_stamp(const fs::path& path);

/// Throws InputError if `write_file` is bound to fail, so that no work is done in vain.
void check_writable(const fs::path& path);

/// Where the built-in model and the sample sketch are installed.
fs::path resource_folder();
/// Where the user's settings are kept, and what can be rebuilt.
fs::path config_folder();
fs::path cache_folder();
/// Where the gallery's index, the queue and unsaved work are kept.
fs::path data_folder();

}  // namespace overpaint
