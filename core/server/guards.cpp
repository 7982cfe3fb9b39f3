#include "server/guards.h"

#include <httplib.h>
#include <openssl/crypto.h>

#include <QHostAddress>

#include "server/fields.h"
#include "server/pictures.h"

namespace overpaint::server {
namespace {

/// Returns "[::1]" for "[::1]:7860".
std::string without_port(const std::string& host) {
  const size_t colon = host.rfind(':');
  return colon == std::string::npos || host.ends_with(']') ? host : host.substr(0, colon);
}

/// A page whose domain has been pointed at this machine still sends that domain as its Host.
void check_host(const httplib::Request& request, const ServerSettings& settings) {
  if (!is_loopback(settings.host)) return;
  const std::string host = lower_case(without_port(request.get_header_value("Host")));
  if (host != "localhost" && host != "127.0.0.1" && host != "[::1]" && host != settings.host)
    throw ApiError(403, str("The Host ", brief(host), " is refused: use localhost or 127.0.0.1."));
}

void check_origin(const httplib::Request& request, const ServerSettings& settings) {
  const std::string origin = request.get_header_value("Origin");
  if (request.has_header("Origin") && std::ranges::count(settings.origins, origin) == 0)
    throw ApiError(
        403, str("The Origin ", brief(origin), " is refused, unless --allow-origin lists it."));
}

/// The token of a Bearer header, or the password of a Basic one.
std::string offered_token(const std::string& authorization) {
  const size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = lower_case(authorization.substr(0, space));
  const std::string_view credentials = trimmed(std::string_view(authorization).substr(space));
  if (scheme == "bearer") return std::string(credentials);
  const std::string login = scheme == "basic" ? from_base64(credentials).value_or("") : "";
  return contains(login, ":") ? login.substr(login.find(':') + 1) : "";
}

void check_token(const httplib::Request& request, const ServerSettings& settings) {
  if (settings.token.empty()) return;
  // Hashes are of one length, so the time of the comparison shows nothing about the token.
  const std::string offered = sha256_text(offered_token(request.get_header_value("Authorization")));
  const std::string expected = sha256_text(settings.token);
  if (CRYPTO_memcmp(offered.data(), expected.data(), expected.size()) != 0)
    throw ApiError(401, "The server's token is needed, as a Bearer key or as the password.");
}

/// The library's own limit does not hold for a body that comes in chunks or compressed.
void check_length(const httplib::Request& request) {
  if (request.has_header("Transfer-Encoding"))
    throw ApiError(411, "A Transfer-Encoding is refused: send a Content-Length.");
  if (request.has_header("Content-Encoding"))
    throw ApiError(415, "A Content-Encoding is refused: send the body as it is.");
  if (!request.has_header("Content-Length")) return;
  const std::string length = request.get_header_value("Content-Length");
  if (request.get_header_value_count("Content-Length") > 1 || length.empty() ||
      length.find_first_not_of("0123456789") != std::string::npos)
    throw ApiError(400, "The Content-Length must be one whole number.");
  if (parse_number(length).value_or(kMaxBodyBytes + 1) > kMaxBodyBytes)
    throw ApiError(413, str("The request is over the limit of ", bytes_text(kMaxBodyBytes), "."));
}

}  // namespace

bool is_loopback(const std::string& host) {
  return host == "localhost" || QHostAddress(QString::fromStdString(host)).isLoopback();
}

void check_headers(const httplib::Request& request, const ServerSettings& settings) {
  check_host(request, settings);
  check_origin(request, settings);
  check_token(request, settings);
  check_length(request);
}

}  // namespace overpaint::server
