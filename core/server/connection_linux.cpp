#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/files.h"
#include "base/strings.h"
#include "server/connection.h"

namespace overpaint::server {
namespace {

/// One end of a socket as its address and its port. Both are empty for any other descriptor.
std::pair<std::string, std::string> socket_end(int descriptor,
                                               int (*get)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (get(descriptor, address, &length) == 0)
    getnameinfo(address, length, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), port.data()};
}

}  // namespace

bool Connection::is_own(int descriptor) const {
  return socket_end(descriptor, getpeername) == std::pair(client_address_, str(client_port_)) &&
         socket_end(descriptor, getsockname).second == str(server_port_);
}

bool Connection::is_closed() {
  if (descriptor_ < 0) {
    std::error_code failure;
    for (const fs::path& entry : fs::directory_iterator("/proc/self/fd", failure)) {
      if (const int number = std::stoi(entry.filename()); is_own(number)) descriptor_ = number;
    }
    if (failure) return false;
  }
  // A socket whose client has reset it has no peer any more, and so is not found.
  pollfd socket{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
  return descriptor_ < 0 || poll(&socket, 1, 0) > 0;
}

}  // namespace overpaint::server
