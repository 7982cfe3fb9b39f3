#pragma once

#include <QImage>
#include <QObject>
#include <QPointer>

#include "settings/job_requests.h"
#include "state/document/artwork.h"
#include "state/engine/job.h"

namespace overpaint {

class EngineClient;

/// Asks the engine for the hint that a control would see. While one is being made, only the latest
/// request waits.
class HintPreview : public QObject {
  Q_OBJECT

 public:
  HintPreview(EngineClient& engine, QObject* parent) : QObject(parent), engine_(engine) {}

  /// A request without a picture takes the canvas. One that equals the last is ignored.
  void ask(const PreprocessRequest& request, const Artwork& canvas);
  void clear();

 Q_SIGNALS:
  /// The image is null if there is no hint to show.
  void made(const QImage& hint);
  void failed(const QString& cause);
  /// A depth map takes seconds, and its model may have to be downloaded.
  void slow_job_started(overpaint::Job* job);

 private:
  struct Question {
    PreprocessRequest request;
    Artwork canvas;
  };

  bool is_repeated(const Question& question) const;
  void start_next();

  EngineClient& engine_;
  /// Unset while no hint is wanted.
  std::optional<Question> latest_;
  bool is_waiting_ = false;
  QPointer<Job> job_;
  bool is_busy_ = false;
};

}  // namespace overpaint
