#include "protocol/reply_json.h"

#include <cmath>

#include "settings/settings.h"

namespace overpaint::reply {

std::string take_key(std::string_view& names) {
  std::string key(names.substr(0, names.find(',')));
  names.remove_prefix(std::min(names.find_first_not_of(", ", key.size()), names.size()));
  if (key.ends_with('_')) key.pop_back();
  return key;
}

void write_field(Json& object, const std::string& key, const Request& settings) {
  object[key] = settings_to_json(settings);
}

void read_field(const Json& object, const std::string& key, Request& settings) {
  Json known = Json::object();
  for (const auto& [name, value] : object.at(key).get_ref<const Json::object_t&>()) {
    for (const auto& setting : all_settings()) {
      if (setting.name == name) known[name] = value;
    }
  }
  settings = settings_from_json(known);
}

void read_field(const Json& object, const std::string& key, double& value) {
  value = object.at(key).is_null() ? NAN : object[key].get<double>();
}

void to_json(Json& json, const Phrase& phrase) {
  reply::to_json<Phrase>(json, phrase);
  if (phrase.is_break) json = "BREAK";
}

void from_json(const Json& json, Phrase& phrase) {
  phrase.is_break = json.is_string();
  if (!phrase.is_break) reply::from_json<Phrase>(json, phrase);
}

void to_json(Json& json, const Embedding::Work& work) {
  reply::to_json<Embedding::Work>(json, work);
  // The report of a job with nothing to do says 0, not 0.0.
  if (work.seconds == 0) json["seconds"] = 0;
}

}  // namespace overpaint::reply
