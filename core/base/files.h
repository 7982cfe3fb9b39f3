#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace overpaint {

namespace fs = std::filesystem;

/// Reads a whole file. Throws InputError if it is unreadable or larger than `limit` bytes.
std::string read_file(const fs::path& path, int64_t limit);

/// Replaces the file atomically: a reader sees the old bytes or the new, even after a crash.
void write_file(const fs::path& path, std::string_view bytes);

using ByteSink = std::function<void(std::string_view)>;

/// Writes a file that is too large for memory, atomically. `produce` passes its bytes to the sink.
void write_file(const fs::path& path, const std::function<void(const ByteSink&)>& produce);

/// Replaces a leading "~" by the home folder, as a shell does.
std::string expand_home(const std::string& path);

/// Makes the folder and its parents. Throws InputError.
void make_folder(const fs::path& path);

/// Returns the absolute path if it exists, and otherwise its nearest parent folder that does.
fs::path nearest_existing(const fs::path& path);

/// Returns the file's size and modification time as text, or "" if the file does not exist.
std::string file_stamp(const fs::path& path);

/// Throws InputError if `path` cannot be written. Call it before long work whose result goes there.
void check_writable(const fs::path& path);

/// Where the built-in model and the sample sketch are installed.
fs::path resource_folder();
/// Where the user's settings are stored.
fs::path config_folder();
/// Where files that can be rebuilt are stored.
fs::path cache_folder();
/// Where the gallery's index, the queue and unsaved work are kept.
fs::path data_folder();

}  // namespace overpaint
