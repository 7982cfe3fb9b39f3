#pragma once

#include <QPointer>

#include "base/numbers.h"
#include "state/engine/engine_client.h"
#include "state/queue/queue.h"

namespace overpaint {

class Gallery;
class Preferences;

/// Works through the queue: one picture, or one job of another kind, at a time.
class QueueRunner : public QObject {
  Q_OBJECT

 public:
  QueueRunner(Queue& queue, EngineClient& engine, Gallery& gallery, const Preferences& preferences,
              QObject* parent);

  /// Each returns the job's id, or 0 on failure.
  qint64 add(const Batch& batch, const std::string& frozen);
  qint64 add(const std::string& kind, const QString& title, const RequestView& request);
  /// While the runner is held, the engine is free for the Paint page. A batch finishes its current
  /// picture; any other job stops, and resumes afterwards.
  void hold(bool held);

 Q_SIGNALS:
  void picture_done(qint64 id, int64_t index);
  void progressed(qint64 id, const overpaint::Progress& progress);
  void noticed(qint64 id, const QString& text);
  /// A job was paused because its results cannot be stored.
  void paused(const QString& cause);
  void embedded(qint64 id, const overpaint::reply::Embedding& report);

 private:
  struct PictureTask;

  void advance();
  bool is_wanted() const;
  void prepare_picture(const QueuedJob& job);
  void hash_weights(const PictureTask& found);
  void check_files(const PictureTask& hashed);
  void paint(const PictureTask& task);
  void save_picture(const BatchItem& item, const Request& asked,
                    const reply::Generation& generated);
  void end_picture(const BatchItem& item, const QString& failure);
  void pause_for(const QString& cause);
  void finish_batch();
  void run_other_job(const QueuedJob& job);
  void end_embedding(const reply::Embedding& report);
  void end_with_problems(bool succeeded, int64_t count, const Texts& problems);
  /// `failed` is not called the first time that the engine dies, because the work is retried.
  template <class Kind>
  void submit(Kind kind, typename Kind::Body request,
              const std::function<void(const typename Kind::Reply&)>& done,
              const std::function<void(const QString&)>& failed);
  void watch_job(const std::function<void(const QString&)>& failed);
  void end_job(bool succeeded, const QString& message);
  void release();

  Queue& queue_;
  EngineClient& engine_;
  Gallery& gallery_;
  const Preferences& preferences_;
  /// The id of the running job; 0 if there is none.
  qint64 current_ = 0;
  QPointer<Job> job_;
  /// The job whose batch is loaded, and its average seconds per picture.
  qint64 batch_id_ = 0;
  std::shared_ptr<const Batch> batch_;
  std::optional<double> seconds_per_picture_;
  Stopwatch task_time_;
  int crashes_in_a_row_ = 0;
  bool is_held_ = false;
};

}  // namespace overpaint
