#pragma once

#include "batch/output_name.h"
#include "presets/preset.h"

namespace overpaint {

class KeyUpgrades;

/// One picture of a batch.
struct BatchItem {
  /// Its place in the sweep's order, from 0.
  int64_t index = 0;
  /// Without the pictures' bytes.
  BatchRequest request = {};
  fs::path image = {};
  fs::path mask = {};
  fs::path output = {};
  /// A hash of all that decides the picture, except for the files of weights: its settings, and the
  /// bytes of its image and mask.
  std::string key = {};
  /// The key as version 1 of the outputs had it, which went by names and times.
  std::string old_key = {};
  /// A hash of the names of its model, LoRAs and other files of weights.
  std::string weight_names = {};
  /// A hash of the content of those files. Only the engine can give it; while it is empty, the
  /// names are compared instead.
  std::string weights = {};
  std::shared_ptr<const KeyUpgrades> upgrades = {};
  /// Why it cannot be made, if that is known already.
  std::string problem = {};
  /// A sentence on what was left out of its caption, if anything was.
  std::string notice = {};

  /// With the pictures. Throws InputError.
  Request load() const;
};

/// The pictures that a preset describes. Its inputs, seeds and names are fixed when it is made.
class Batch {
 public:
  static constexpr int kVersion = 2;

  /// Lists folders, reads the prompts' file and looks for the outputs of earlier runs. Throws
  /// InputError, also if two names are the same.
  explicit Batch(Preset preset);
  static Batch thaw(const Config& frozen);
  Json freeze() const;

  const Preset& preset() const { return preset_; }
  int64_t size() const;
  BatchItem item(int64_t index) const;
  /// Reads no file, and so has neither its caption nor its keys.
  BatchItem unread_item(int64_t index) const;
  OutputName output_name(int64_t index) const;
  /// What {index} becomes: the number, padded with zeros to the width of the batch's size.
  std::string number_text(int64_t number) const;
  /// The index of the picture that is made in that turn. What is dear to change changes seldom.
  int64_t index_in_turn(int64_t turn) const;
  /// Holds all of its outputs.
  fs::path folder() const;
  /// The folder of pictures that was named, if one was; outputs mirror what lies below it.
  const fs::path& picture_root() const { return picture_root_; }
  const KeyUpgrades& upgrades() const { return *upgrades_; }

  /// As a table, with the last axis across.
  int64_t columns() const;
  std::string column_label(int64_t column) const;
  std::string row_label(int64_t row) const;

 private:
  Batch() = default;
  void expand_pictures();
  void expand_prompts();
  /// True if the preset sets or sweeps the setting.
  bool gives(const std::string& setting) const;
  void check_suffixes(const BatchRequest& request);
  void settle_seeds_and_names(const Request& request, uint64_t usual_seed);
  std::vector<size_t> places_of(int64_t index) const;
  std::string label(size_t axis, size_t place) const;
  BatchItem unnamed_item(int64_t index) const;

  Preset preset_;
  fs::path picture_root_;
  /// By index, the outputs whose names are not the usual ones.
  std::map<int64_t, fs::path> outputs_;
  std::shared_ptr<const KeyUpgrades> upgrades_;
};

}  // namespace overpaint
