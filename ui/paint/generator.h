#pragma once

#include <QPointer>

#include "document/artwork.h"
#include "engine/job.h"
#include "gallery/kept.h"

namespace overpaint {

class EngineClient;

/// Has the engine make a request's pictures, one batch after another. The latest request wins.
class Generator : public QObject {
  Q_OBJECT

 public:
  Generator(EngineClient& engine, QObject* parent) : QObject(parent), engine_(engine) {}

  /// The artwork, if there is one, takes the place of the request's picture.
  void start(const Request& request, const Artwork& artwork = {});
  void cancel();
  bool is_busy() const { return is_busy_; }

 Q_SIGNALS:
  void job_started(overpaint::Job* job);
  void made(const overpaint::Rendering& result, const overpaint::Json& stages);
  void failed(const QString& cause);
  void busy_changed();

 private:
  void submit_next();
  void set_busy(bool busy);

  EngineClient& engine_;
  /// The batches that have not begun, the next one last.
  std::vector<Request> waiting_;
  QPointer<Job> job_;
  int latest_ = 0;
  bool is_preparing_ = false;
  bool is_busy_ = false;
};

}  // namespace overpaint
