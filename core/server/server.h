#pragma once

#include <memory>

#include "server/engine.h"
#include "server/server_settings.h"

namespace overpaint::server {

/// Serves A1111's and OpenAI's picture APIs on threads of its own, for as long as it lives.
class Server {
 public:
  /// `defaults` has the model and the engine's settings. Throws InputError if the address cannot
  /// be used, or needs a token.
  Server(const ServerSettings& settings, Engine engine, const Request& defaults);
  /// Cancels the jobs, and answers their clients.
  ~Server();

  /// Such as "http://127.0.0.1:7860".
  std::string url() const;
  void set_defaults(const Request& defaults);

 private:
  class Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace overpaint::server
