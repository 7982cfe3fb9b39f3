// Each file that we write says near its start what it was made from, how long it is, when it was
// written and what it sums to. So a job keeps no ledger, and its workers need no locks.
#pragma once

#include "base/files.h"

namespace overpaint {

enum class Condition : uint8_t { Missing, Damaged, Stale, Current, Foreign };

/// Holds the stamp's place, within a file's first 256 bytes.
const std::string& blank_stamp();

/// Fills in the stamp, and puts the file in place in one step.
void write_stamped(const fs::path& path, std::string bytes, const std::string& fingerprint);

/// Reads only the start, unless the file's time has changed or `read_all` is set.
Condition condition_of(const fs::path& path, const std::string& fingerprint, bool read_all);

/// Nothing unless it is one of ours, and whole.
std::optional<std::string> read_if_sound(const fs::path& path);

}  // namespace overpaint
