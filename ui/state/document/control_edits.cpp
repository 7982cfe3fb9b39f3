#include "state/document/control_edits.h"

namespace overpaint {

std::vector<ControlPlace> places_in(const ControlSettings& controls) {
  std::vector<ControlPlace> places;
  for (size_t list = 0; list < kControlLists.size(); ++list) {
    for (size_t index = 0; index < next_place(controls, list).index; ++index)
      places.push_back({list, index});
  }
  return places;
}

const Record& record_at(const ControlSettings& controls, ControlPlace place) {
  return (controls.*kControlLists.at(place.list).records).value().at(place.index);
}

ControlPlace next_place(const ControlSettings& controls, size_t list) {
  const std::optional<Records>& records = controls.*kControlLists.at(list).records;
  return {list, records ? records->size() : 0};
}

ControlSettings with_record(ControlSettings controls, ControlPlace place, Record record) {
  std::optional<Records>& records = controls.*kControlLists.at(place.list).records;
  if (!records) records.emplace();
  records->resize(std::max(records->size(), place.index + 1));
  (*records)[place.index] = std::move(record);
  return controls;
}

ControlSettings without_record(ControlSettings controls, ControlPlace place) {
  std::optional<Records>& records = controls.*kControlLists.at(place.list).records;
  records.value().erase(records->begin() + static_cast<std::ptrdiff_t>(place.index));
  if (records->empty()) records.reset();
  return controls;
}

}  // namespace overpaint
