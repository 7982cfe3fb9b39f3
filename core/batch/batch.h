#pragma once

#include "presets/preset.h"

namespace overpaint {

/// One picture of a batch.
struct BatchItem {
  /// Its place in the sweep's order, from 0.
  int64_t index = 0;
  /// Without the pictures' bytes.
  Request request = {};
  fs::path image = {};
  fs::path mask = {};
  fs::path output = {};
  /// Stands for all that decides the picture.
  std::string key = {};
  /// Why it cannot be made, if that is known already.
  std::string problem = {};

  /// With the pictures. Throws InputError.
  Request load() const;
};

/// The pictures that a preset describes. Its inputs, seeds and names are fixed when it is made.
class Batch {
 public:
  static constexpr int kVersion = 1;

  /// Lists folders and reads the prompts' file. Throws InputError, also if two names are the same.
  explicit Batch(Preset preset);
  static Batch thaw(const Config& frozen);
  Json freeze() const;

  const Preset& preset() const { return preset_; }
  int64_t size() const;
  BatchItem item(int64_t index) const;
  /// The index of the picture that is made in that turn. What is dear to change changes seldom.
  int64_t index_in_turn(int64_t turn) const;
  /// Holds all of its outputs.
  fs::path folder() const;

  /// As a table, with the last axis across.
  int64_t columns() const;
  std::string column_label(int64_t column) const;
  std::string row_label(int64_t row) const;

 private:
  Batch() = default;
  void expand_pictures();
  void expand_prompts();
  void check_names() const;
  std::vector<size_t> places_of(int64_t index) const;
  std::string label(size_t axis, size_t place) const;
  BatchItem unread_item(int64_t index) const;
  std::string output_name(const BatchItem& item) const;

  Preset preset_;
  /// The folder of pictures that was named, if one was; outputs mirror what lies below it.
  fs::path picture_root_;
};

}  // namespace overpaint
