// Converts the structs of replies.h: `Json(value)` writes one, and `read_reply` reads one.
#pragma once

#include "base/errors.h"
#include "protocol/message.h"
#include "protocol/replies.h"

namespace overpaint {
namespace reply {

template <class T>
concept HasFields = requires { T::kFieldNames; };

/// Removes the first name from a list of OVERPAINT_JSON_FIELDS, and returns its key.
std::string take_key(std::string_view& names);

void write_field(Json& object, const std::string& key, const auto& value) { object[key] = value; }
void write_field(Json& object, const std::string& key, const Request& settings);

template <class T>
void write_field(Json& object, const std::string& key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <class T>
void write_field(Json& object, const std::string& key, const Nullable<T>& value) {
  object[key] = value ? Json(*value) : Json();
}

template <class T>
void write_field(Json& object, const std::string&, const Flattened<T>& value) {
  if (value) object.update(Json(*value));
}

void read_field(const Json& object, const std::string& key, auto& value) {
  object.at(key).get_to(value);
}
/// Skips the settings that only a newer release knows.
void read_field(const Json& object, const std::string& key, Request& settings);
/// JSON has no NaN or infinity, so they arrive as null.
void read_field(const Json& object, const std::string& key, double& value);

template <class T>
void read_field(const Json& object, const std::string& key, std::optional<T>& value) {
  if (object.contains(key) && !object[key].is_null()) object[key].get_to(value.emplace(T()));
}

template <class T>
void read_field(const Json& object, const std::string& key, Nullable<T>& value) {
  read_field(object, key, static_cast<std::optional<T>&>(value));
}

template <class T>
void read_field(const Json& object, const std::string&, Flattened<T>& value) {
  std::string_view names = T::kFieldNames;
  if (object.contains(take_key(names))) object.get_to(value.emplace(T()));
}

template <HasFields T>
void to_json(Json& json, const T& value) {
  json = Json::object();
  std::string_view names = T::kFieldNames;
  std::apply([&](const auto&... field) { (write_field(json, take_key(names), field), ...); },
             value.fields());
}

template <HasFields T>
void from_json(const Json& json, T& value) {
  std::string_view names = T::kFieldNames;
  std::string key;
  try {
    std::apply([&](auto&... field) { (read_field(json, key = take_key(names), field), ...); },
               value.fields());
  } catch (const Json::exception&) {
    throw Error("Its field \"", key, "\" is ",
                json.contains(key) ? "of the wrong type." : "missing.");
  }
}

void to_json(Json& json, const Phrase& phrase);
void from_json(const Json& json, Phrase& phrase);
void to_json(Json& json, const Embedding::Work& work);

}  // namespace reply

/// The message that ends a job with this reply.
template <class Reply>
Message done_message(int64_t job, const Reply& value) {
  Message message{"done", job, Json(value)};
  if constexpr (requires { value.attachments; }) message.attachments = value.attachments;
  return message;
}

/// Unknown keys are ignored. Throws Error, naming the field, if the message is malformed.
template <class Reply>
Reply read_reply(const Message& message) try {
  auto value = message.body.get<Reply>();
  if constexpr (requires { value.attachments; }) {
    if (message.attachments.empty()) throw Error("It has no attachment.");
    value.attachments = message.attachments;
  }
  return value;
} catch (const Error& error) {
  throw Error("The engine's reply is malformed. ", error.what());
}

}  // namespace overpaint
