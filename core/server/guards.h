// What a request must pass before its body is read. docs/http-api.md has the reasons.
#pragma once

#include "server/server_settings.h"

namespace httplib {
struct Request;
}

namespace overpaint::server {

/// True for "localhost", and for the addresses that only this machine can reach.
bool is_loopback(const std::string& host);

/// Throws ApiError unless the request's host, origin, token and length allow it to be read.
void check_headers(const httplib::Request& request, const ServerSettings& settings);

}  // namespace overpaint::server
