#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace overpaint {

namespace fs = std::filesystem;

/// The whole file. Throws InputError if it is unreadable or larger than `limit` bytes.
std::string read_file(const fs::path& path, int64_t limit);

/// Replaces the file in one step: a reader, or a crash, sees the old bytes or the new.
void write_file(const fs::path& path, std::string_view bytes);

/// Throws InputError if `write_file` is bound to fail, so that no work is done in vain.
void check_writable(const fs::path& path);

/// Where the built-in model and the sample sketch are installed.
fs::path resource_folder();

}  // namespace overpaint
