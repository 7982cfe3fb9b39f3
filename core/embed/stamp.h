// Each embedding file has a stamp near its start, with a fingerprint of its inputs, its size, time
// and checksum. So a job needs no database of finished work, and its workers share only the files.
#pragma once

#include "base/files.h"

namespace overpaint {

/// The state of an output file. Stale: made from other inputs. Foreign: written by another tool.
enum class Condition : uint8_t { Missing, Damaged, Stale, Current, Foreign };

/// Short hashes of a job's recipe and input, from which a later job can tell why a file is stale.
struct Origin {
  /// Shortens the full recipe, and hashes the input's path.
  static Origin of(const std::string& recipe, const std::string& input);

  std::string recipe;
  std::string input;
};

/// Returns a placeholder for the stamp, which must begin within a file's first 256 bytes.
std::string blank_stamp(const Origin& origin);

/// Fills in the placeholder stamp in `bytes`, and writes the file atomically.
void write_stamped(const fs::path& path, std::string bytes, const std::string& fingerprint);

/// Checks a file by its stamp. The checksum is verified only if its time has changed or `read_all`.
Condition condition_of(const fs::path& path, const std::string& fingerprint, bool read_all);

/// Returns nullopt if the file has no stamp, or one from version 0.1, which has no origin.
std::optional<Origin> origin_of(const fs::path& path);

/// Returns the file's bytes if it has a stamp and the checksum matches, and otherwise nullopt.
std::optional<std::string> read_if_sound(const fs::path& path);

}  // namespace overpaint
