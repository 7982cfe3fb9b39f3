// The files of one picture of a batch.
#pragma once

#include "batch/record.h"

namespace overpaint {

/// The record of the item's picture, if it is done.
std::optional<OutputRecord> finished_record(const BatchItem& item);

/// Throws InputError if the item's file was made from the same inputs with other weights, unless
/// overwrite is set.
void check_weights_are_the_same(const BatchItem& item);

/// Throws InputError if saving the item would overwrite other work, or if its folder is read-only.
void check_way_is_clear(const BatchItem& item);

/// Saves what the item's setting "save" asks for. The file that marks it as done comes last.
void save_outputs(const BatchItem& item, const std::string& png, const std::string& latents,
                  const Request& resolved);

/// The item's output files. The last one holds the record.
std::vector<fs::path> files_of(const BatchItem& item);

}  // namespace overpaint
