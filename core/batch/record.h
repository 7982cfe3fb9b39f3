// Each output of a batch holds a record of its inputs. A later run reads the records to find what
// is done, so it needs no other state and works after a crash or on another machine.
#pragma once

#include "batch/batch.h"

namespace overpaint {

struct OutputRecord {
  static constexpr int kVersion = 2;

  /// These four are as in BatchItem. A record of version 1 has only the old key, until it is
  /// upgraded; a later one has no old key.
  std::string key = {};
  std::string old_key = {};
  std::string weight_names = {};
  std::string weights = {};
  /// The CRC-32 of the latents that were saved with it, if any were.
  std::optional<uint32_t> latents_checksum = {};
  Json settings = Json::object();

  /// Reads a PNG or a .json. Returns nothing if the file is missing or has no record.
  static std::optional<OutputRecord> read(const fs::path& file, const KeyUpgrades& upgrades);
  /// The text of a .json.
  std::string text() const;
  std::string added_to_png(std::string png) const;

  /// True if the record matches the item's settings, image and mask.
  bool has_inputs_of(const BatchItem& item) const;
  /// True if the record matches the item's weights as well.
  bool is_for(const BatchItem& item) const;
};

/// Sets the item's key, old key and weight names, or its problem if an input cannot be read.
void set_keys(BatchItem& item, const std::vector<Axis>& axes);

/// Maps the old keys of a folder's version 1 outputs to current keys. The map is a file in that
/// folder, so that those outputs are matched by content without being rewritten.
class KeyUpgrades {
 public:
  /// If the file is missing or damaged, the map is empty and the old keys are compared instead.
  explicit KeyUpgrades(const fs::path& folder);

  /// Fills in the keys of a record of version 1, if they are known.
  void apply_to(OutputRecord& record) const;
  void add(const std::string& old_key, const BatchItem& item);
  /// Writes the file if anything was added.
  void save() const;

 private:
  fs::path file_;
  std::map<std::string, OutputRecord> records_;
  bool has_changed_ = false;
};

}  // namespace overpaint
