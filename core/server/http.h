// What the routes see of HTTP, so that only server.cpp and guards.cpp know the library.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "settings/request.h"

namespace overpaint::server {

/// An error with its HTTP status. `field` names the part of the request that caused it, if any.
class ApiError : public std::runtime_error {
 public:
  ApiError(int http_status, const std::string& message, std::string field_name = {})
      : std::runtime_error(message), status(http_status), field(std::move(field_name)) {}

  int status;
  std::string field;
  /// The short text by which A1111's clients know this error, if it has one.
  std::string detail;
};

/// A1111's status for a field that cannot be used.
constexpr int kUnprocessable = 422;

/// One part of a form that was posted as multipart/form-data.
struct FormPart {
  std::string name;
  Blob content;
};

/// A request that has passed the guards.
struct HttpCall {
  std::string_view body;
  std::vector<FormPart> parts;
  std::map<std::string, std::string> query;
  std::function<bool()> has_client_left;
};

struct Route {
  std::string method;
  std::string path;
  std::function<Json(const HttpCall&)> answer;
  /// True if it waits in the queue, so that a full queue can refuse it before its body is read.
  bool is_job = false;
};

using Routes = std::vector<Route>;

}  // namespace overpaint::server
