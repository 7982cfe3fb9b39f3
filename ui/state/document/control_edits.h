// Changes one record of a document's ControlNets, IP-Adapters and regions.
#pragma once

#include "settings/controls.h"

namespace overpaint {

/// Where a record is among a document's controls.
struct ControlPlace {
  /// An index into kControlLists.
  size_t list = 0;
  size_t index = 0;

  std::string setting() const { return kControlLists.at(list).name; }
  bool operator==(const ControlPlace&) const = default;
};

std::vector<ControlPlace> places_in(const ControlSettings& controls);
const Record& record_at(const ControlSettings& controls, ControlPlace place);
/// The place of a record that is appended to a list.
ControlPlace next_place(const ControlSettings& controls, size_t list);

/// Replaces a record, or appends one at `next_place`.
ControlSettings with_record(ControlSettings controls, ControlPlace place, Record record);
ControlSettings without_record(ControlSettings controls, ControlPlace place);

}  // namespace overpaint
