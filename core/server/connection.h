#pragma once

#include <string>

namespace overpaint::server {

/// Watches the socket of one request. cpp-httplib does not show it, so it is found by its ports.
class Connection {
 public:
  Connection(std::string client_address, int client_port, int server_port)
      : client_address_(std::move(client_address)),
        client_port_(client_port),
        server_port_(server_port) {}

  /// True once the client has closed its end.
  bool is_closed();

 private:
  bool is_own(int descriptor) const;

  std::string client_address_;
  int client_port_;
  int server_port_;
  int descriptor_ = -1;
};

}  // namespace overpaint::server
