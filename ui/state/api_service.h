#pragma once

#include <QObject>
#include <memory>
#include <stop_token>

#include "protocol/message.h"
#include "protocol/observer.h"

namespace overpaint {

class Job;
class Session;
namespace server {
class Server;
}

/// Runs the HTTP server inside the studio. Its jobs go to the studio's engine, and are shown in
/// the queue and the gallery.
class ApiService : public QObject {
  Q_OBJECT

 public:
  explicit ApiService(Session& session);
  ~ApiService() override;

  /// Starts or stops the server, as the preferences now say. Throws InputError.
  void follow_preferences();
  /// Empty while the server is off.
  QString url() const;

 private:
  struct Forwarded;

  void stop();
  /// Runs on one of the server's threads, and waits for the job's end.
  Message forward(const Message& job, Observer& observer);
  void submit(const std::shared_ptr<Forwarded>& forwarded);
  void show_in_queue(Job& job, const Request& request);
  void save_results(const Request& asked, const Message& done);

  Session& session_;
  std::unique_ptr<server::Server> server_;
  /// It frees the server's threads, since the window's own thread cannot answer them while it waits
  /// for them.
  std::stop_source stopping_;
};

}  // namespace overpaint
