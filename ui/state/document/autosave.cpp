#include "state/document/autosave.h"

#include <QDir>

#include "base/system.h"
#include "state/background.h"
#include "state/text.h"

namespace overpaint {
namespace {

constexpr std::chrono::seconds kDelay{1};
constexpr std::chrono::seconds kRetryDelay{10};

fs::path own_file(const QString& name) {
  return data_folder() / (name + kProjectSuffix).toStdString();
}

/// Renames the file for recovery, if it exists. Throws on failure.
void rename_as_recovered(const fs::path& file) {
  if (!QFile::exists(file)) return;
  const QString time = QFileInfo(file).lastModified().toUTC().toString("yyyyMMdd-HHmmss-zzz");
  fs::rename(file, own_file("recovered-" + time));
}

void write_autosave(const Project& project) {
  make_folder(data_folder());
  write_project(own_file("autosave"), project, Purpose::Autosave);
  remove_unused_parts(data_folder());
}

}  // namespace

Autosave::Autosave(std::function<Project()> snapshot) : snapshot_(std::move(snapshot)) {
  keep_for_recovery(own_file("autosave"));
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &Autosave::save);
}

fs::path Autosave::last_work() {
  return QFile::exists(own_file("last").c_str()) ? own_file("last") : "";
}

std::vector<fs::path> Autosave::recovered() {
  std::vector<fs::path> files;
  for (const QFileInfo& file : QDir(data_folder())
                                   .entryInfoList({"recovered-*" + kProjectSuffix}, QDir::Files,
                                                  QDir::Name | QDir::Reversed)) {
    files.push_back(file.filesystemAbsoluteFilePath());
  }
  return files;
}

void Autosave::keep_for_recovery(const fs::path& file) try {
  rename_as_recovered(file);
} catch (const fs::filesystem_error&) {
  leftovers_.push_back(file);
}

void Autosave::rename_leftovers() {
  for (; !leftovers_.empty(); leftovers_.pop_back()) rename_as_recovered(leftovers_.back());
}

void Autosave::retry_later(const QString& cause) {
  is_stale_ = true;
  timer_.start(kRetryDelay);
  Q_EMIT failed(cause);
}

void Autosave::schedule() {
  is_stale_ = true;
  if (!timer_.isActive()) timer_.start(kDelay);
}

void Autosave::save() {
  if (saving_.isRunning()) return timer_.start(kDelay);
  try {
    rename_leftovers();
  } catch (const std::exception& error) {
    return retry_later(text_of(explain(error)));
  }
  is_stale_ = false;
  saving_ = QtConcurrent::run(background_pool(), [project = snapshot_()]() -> QString {
    try {
      write_autosave(project);
      return "";
    } catch (const std::exception& error) {
      return text_of(explain(error));
    }
  });
  saving_.then(this, [this](const QString& cause) {
    if (cause.isEmpty()) return Q_EMIT saved();
    retry_later(cause);
  });
}

void Autosave::close() {
  timer_.stop();
  saving_.waitForFinished();
  rename_leftovers();
  if (is_stale_ || (saving_.resultCount() > 0 && !saving_.result().isEmpty()))
    write_autosave(snapshot_());
  is_stale_ = false;
  saving_ = {};
  if (fs::exists(own_file("autosave"))) move_into_place(own_file("autosave"), own_file("last"));
}

}  // namespace overpaint
