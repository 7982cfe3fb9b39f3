#pragma once

#include <QPointer>
#include <map>

#include "state/engine/engine_client.h"

namespace overpaint {

/// The downloads that the user has started. One that is paused keeps what it has fetched.
class Downloads : public QObject {
  Q_OBJECT

 public:
  struct Download {
    /// Null while the download is paused.
    QPointer<Job> job = {};
    /// That of the file that is being fetched.
    Progress progress = {};
    bool is_update = false;
  };

  explicit Downloads(EngineClient& engine) : engine_(engine) {}

  /// Starts or resumes a download, and returns its job. An update moves to the hub's newest
  /// version.
  Job* start(const QString& name, bool is_update = false);
  void pause(const QString& name);
  /// Returns null unless the download runs or is paused.
  const Download* find(const QString& name) const;
  QStringList names() const;

 Q_SIGNALS:
  void started(const QString& name, overpaint::Job* job);
  void changed(const QString& name);
  void finished(const QString& name, const overpaint::reply::Pull& pulled);

 private:
  EngineClient& engine_;
  std::map<QString, Download> downloads_;
};

}  // namespace overpaint
