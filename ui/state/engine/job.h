#pragma once

#include <QImage>
#include <QObject>
#include <functional>

#include "protocol/message.h"
#include "protocol/replies.h"

namespace overpaint {

/// A job that was sent to the engine. It ends with one of `done`, `failed` and `cancelled`, then
/// emits `ended`, and deletes itself.
class Job : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  /// True if the job failed because the engine died or stopped answering.
  bool engine_was_lost = false;
  /// True if the job failed because of its settings or files.
  bool had_wrong_input = false;
  /// After a failure, the files whose download would let the job succeed.
  std::vector<reply::Download> downloads;

  /// Reads the message that ends the job. If it throws, the job fails.
  std::function<void(const Message&)> handle_reply;

  void cancel() { Q_EMIT cancel_requested(); }

 Q_SIGNALS:
  void progress(const overpaint::Progress& progress);
  void notice(const QString& text);
  void preview(const QImage& picture);
  void done();
  void failed(const QString& cause);
  void cancelled();
  void ended();
  void cancel_requested();
};

}  // namespace overpaint
