#pragma once

#include <QPointer>
#include <deque>

#include "protocol/replies.h"
#include "state/document/generation_area.h"
#include "state/engine/job.h"
#include "state/gallery/gallery_entry.h"

namespace overpaint {

class EngineClient;

/// Sends picture requests to the engine in order, one batch at a time.
class Generator : public QObject {
  Q_OBJECT

 public:
  Generator(EngineClient& engine, QObject* parent) : QObject(parent), engine_(engine) {}

  /// With an artwork, the request paints the canvas, and earlier requests for the canvas are out of
  /// date and are cancelled. Without one it has its own picture, and only `cancel` stops it.
  /// `placement` is where on the canvas its results belong, if anywhere.
  void add(const Request& request, const std::optional<Artwork>& artwork,
           const std::optional<Placement>& placement = {});
  void cancel();
  bool is_busy() const { return is_busy_; }
  /// Where the running job's results belong.
  std::optional<Placement> placement() const {
    return running_ ? running_->placement : std::nullopt;
  }

 Q_SIGNALS:
  void job_started(overpaint::Job* job);
  /// `artwork` is empty unless the result was made from the canvas.
  void made(const overpaint::GeneratedPicture& result, const overpaint::reply::Stages& stages,
            const overpaint::Artwork& artwork,
            const std::optional<overpaint::Placement>& placement);
  void failed(const QString& cause);
  void busy_changed();

 private:
  struct Task {
    /// Set for a request that paints the canvas.
    std::optional<Artwork> artwork;
    std::optional<Placement> placement;
    /// False while the artwork is being encoded.
    bool is_ready = false;
    /// The batches that have not begun.
    std::deque<Request> batches = {};
  };

  void submit_next();
  void set_busy(bool busy);

  EngineClient& engine_;
  std::deque<std::shared_ptr<Task>> tasks_;
  /// The job that is running, and the task that it belongs to.
  QPointer<Job> job_;
  std::shared_ptr<Task> running_;
  bool is_busy_ = false;
};

}  // namespace overpaint
