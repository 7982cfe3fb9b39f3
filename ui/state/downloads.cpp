#include "state/downloads.h"

namespace overpaint {

Job* Downloads::start(const QString& name, bool is_update) {
  Download& download = downloads_[name];
  if (download.job) return download.job;
  download.is_update |= is_update;
  Job* job = download.job = engine_.submit(jobs::kPull, {name.toStdString(), download.is_update},
                                           this, [this, name](const reply::Pull& pulled) {
                                             downloads_.erase(name);
                                             Q_EMIT finished(name, pulled);
                                           });
  connect(job, &Job::progress, this, [this, name](const Progress& progress) {
    downloads_.at(name).progress = progress;
    Q_EMIT changed(name);
  });
  connect(job, &Job::cancelled, this, [this, name] { downloads_.at(name).job = nullptr; });
  connect(job, &Job::failed, this, [this, name] { downloads_.erase(name); });
  connect(job, &Job::ended, this, [this, name] { Q_EMIT changed(name); });
  Q_EMIT started(name, job);
  Q_EMIT changed(name);
  return job;
}

void Downloads::pause(const QString& name) {
  if (const Download* download = find(name); download && download->job) download->job->cancel();
}

const Downloads::Download* Downloads::find(const QString& name) const {
  return downloads_.contains(name) ? &downloads_.at(name) : nullptr;
}

QStringList Downloads::names() const {
  QStringList all;
  for (const auto& [name, download] : downloads_) all.append(name);
  return all;
}

}  // namespace overpaint
