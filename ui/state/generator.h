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

  /// Where a request comes from, and where its results belong.
  struct Origin {
    /// Set for a request that paints the canvas. Any other has its own picture.
    std::optional<Artwork> artwork = {};
    std::optional<Placement> placement = {};
    /// A request of live mode cancels the earlier ones for the canvas, which are out of date.
    bool is_live = false;
  };

  void add(const Request& request, const Origin& origin);
  void cancel();
  bool is_busy() const { return is_busy_; }
  /// Where the running job's results belong.
  std::optional<Placement> placement() const {
    return running_ ? running_->origin.placement : std::nullopt;
  }
  /// Such as "Picture 3 of 4"; empty if only one was asked for.
  QString position() const;

 Q_SIGNALS:
  void job_started(overpaint::Job* job);
  void made(const overpaint::GeneratedPicture& result, const overpaint::reply::Stages& stages,
            const overpaint::Generator::Origin& origin);
  void failed(const QString& cause);
  void busy_changed();

 private:
  struct Task {
    Origin origin;
    /// How many of its pictures have not begun.
    int waiting = 0;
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
  /// How many pictures have been made since the generator was idle, and how many the job makes.
  int made_ = 0;
  int in_job_ = 0;
};

}  // namespace overpaint
