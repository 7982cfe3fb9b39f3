#pragma once

#include "batch/output_name.h"
#include "presets/preset.h"

namespace overpaint {

class KeyUpgrades;

/// One picture of a batch.
struct BatchItem {
  /// The position in the sweep's order, from 0.
  int64_t index = 0;
  /// Holds the paths of its pictures, but not their bytes.
  BatchRequest request = {};
  fs::path image = {};
  fs::path mask = {};
  fs::path output = {};
  /// A hash of the settings and of the input pictures' bytes. It does not cover the weights.
  std::string key = {};
  /// The key in outputs of version 1, which hashed file names and modification times.
  std::string old_key = {};
  /// A hash of the names of the model, the LoRAs and the other weight files.
  std::string weight_names = {};
  /// A hash of the content of those files. Only the engine can compute it; while it is empty, the
  /// names are compared instead.
  std::string weights = {};
  std::shared_ptr<const KeyUpgrades> upgrades = {};
  /// Why the picture cannot be made; empty if no reason is known.
  std::string problem = {};
  /// A warning about the caption; empty if there is none.
  std::string notice = {};

  /// Returns the request with its pictures loaded. Throws InputError.
  Request load() const;
};

/// The pictures that a preset describes. Its inputs, seeds and names are fixed on construction.
class Batch {
 public:
  static constexpr int kVersion = 2;

  /// Lists folders, reads the prompts' file and looks for the outputs of earlier runs. Throws
  /// InputError, also if two names are the same.
  explicit Batch(Preset preset);
  /// A frozen batch is saved as JSON, for the queue or for Slurm, and thawed to run it.
  static Batch thaw(const Config& frozen);
  Json freeze() const;

  const Preset& preset() const { return preset_; }
  int64_t size() const;
  BatchItem item(int64_t index) const;
  /// Like `item`, but reads no file, so the item has no caption and no keys.
  BatchItem unread_item(int64_t index) const;
  OutputName output_name(int64_t index) const;
  /// What {index} becomes: the number, padded with zeros to the width of the batch's size.
  std::string number_text(int64_t number) const;
  /// Maps the order of work to an index. That order changes costly settings as seldom as it can.
  int64_t index_in_turn(int64_t turn) const;
  /// The folder that holds all the outputs.
  fs::path folder() const;
  /// The input folder, if the preset names one. The outputs mirror its subfolders.
  const fs::path& picture_root() const { return picture_root_; }
  const KeyUpgrades& upgrades() const { return *upgrades_; }

  /// The comparison grid has a column for each value of the last axis.
  int64_t columns() const;
  std::string column_label(int64_t column) const;
  std::string row_label(int64_t row) const;

 private:
  Batch() = default;
  void expand_pictures();
  void expand_prompts();
  /// True if the preset sets or sweeps the setting.
  bool has_setting(const std::string& setting) const;
  void check_suffixes(const BatchRequest& request);
  /// Sets the unset seeds and `outputs_`; see placement.cpp.
  void choose_seeds_and_names(const Request& request, uint64_t default_seed);
  std::vector<size_t> positions_of(int64_t index) const;
  std::string label(size_t axis, size_t position) const;
  BatchItem unnamed_item(int64_t index) const;

  Preset preset_;
  fs::path picture_root_;
  /// The outputs that do not have their default path, by index.
  std::map<int64_t, fs::path> outputs_;
  std::shared_ptr<const KeyUpgrades> upgrades_;
};

}  // namespace overpaint
