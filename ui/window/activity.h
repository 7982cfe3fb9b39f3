#pragma once

#include <QObject>

#include "protocol/replies.h"

class QToolButton;

namespace overpaint {

class Session;

/// Two buttons that every page shows: the running job, and the memory in use.
class Activity : public QObject {
  Q_OBJECT

 public:
  Activity(Session& session, QObject* parent);

  QToolButton* const job;
  QToolButton* const memory;

 private:
  void show_job();
  void show_memory(const reply::Status& status);

  Session& session_;
  /// That of the engine's job; empty while it has none.
  QString progress_;
};

}  // namespace overpaint
