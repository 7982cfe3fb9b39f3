#pragma once

#include <stop_token>

#include "base/files.h"
#include "base/system.h"

namespace overpaint {

/// Hashes `prefix` followed by the file's bytes from `start` on, and returns hexadecimal digits.
/// `algorithm` is a name that OpenSSL knows, such as "SHA256".
std::string hash_file(const ReadOnlyFile& file, const char* algorithm, std::string_view prefix,
                      int64_t start, const std::stop_token& stop);

/// Returns the SHA-256 of a file's bytes from `start` on, in hexadecimal. The result is cached
/// until the file changes: in memory, and for large files also in the cache folder. Thread-safe.
/// Throws InputError if the file cannot be read.
std::string content_hash(const fs::path& path, const std::stop_token& stop = {}, int64_t start = 0);

}  // namespace overpaint
