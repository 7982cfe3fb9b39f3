// A batch's files. Each picture carries the key of what it was made for, so the files themselves
// say what is done, after any crash and on any machine.
#pragma once

#include "batch/batch.h"

namespace overpaint {

/// The settings that the item was made with, if it is done.
std::optional<Json> finished_settings(const BatchItem& item);

/// Throws InputError if other work lies where the item would be saved.
void check_way_is_clear(const BatchItem& item);

/// Saves what the item's setting "save" asks for. The file that marks it as done comes last.
void save_outputs(const BatchItem& item, const std::string& png, const std::string& latents,
                  const Request& resolved);

/// The files that it has once it is done.
std::vector<fs::path> files_of(const BatchItem& item);

}  // namespace overpaint
