#include "state/store/preferences.h"

#include <QFileInfo>
#include <QGuiApplication>
#include <QJsonDocument>
#include <QProcess>
#include <QStandardPaths>
#include <QStyleHints>
#include <QUrl>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/system.h"
#include "settings/settings.h"
#include "state/text.h"

namespace overpaint {

Preferences::Preferences() : file(config_folder() / "studio.conf") {
  if (!file.value("version").isValid()) file.set_value("version", kVersion);
}

QString Preferences::gallery_folder() const {
  const QString fallback =
      QStandardPaths::writableLocation(QStandardPaths::PicturesLocation) + "/Overpaint";
  return file.value("gallery_folder", fallback).toString();
}

QStringList Preferences::engine_command() const {
  const QString command = typed_engine_command();
  if (!command.isEmpty()) return QProcess::splitCommand(command);
  return {text_of((executable_folder() / "overpaint").string()), "engine"};
}

QStringList Preferences::recent_files() const {
  return QJsonDocument::fromJson(file.value("recent_files").toString().toUtf8())
      .toVariant()
      .toStringList();
}

void Preferences::add_recent_file(const QString& path) {
  constexpr int kMostRecent = 10;
  const QString absolute = QFileInfo(path).absoluteFilePath();
  QStringList files = recent_files();
  files.removeAll(absolute);
  files.prepend(absolute);
  file.set_value(
      "recent_files",
      QString(
          QJsonDocument::fromVariant(files.mid(0, kMostRecent)).toJson(QJsonDocument::Compact)));
}

QString Preferences::key_for(const QString& model) {
  return "models/" + QUrl::toPercentEncoding(model);
}

Request Preferences::read_request(const QString& key) const try {
  const std::string text = file.value(key, "{}").toString().toStdString();
  return settings_from_config(Config::parse(text, file.path().string()));
} catch (const InputError& error) {
  std::cerr << error.what() << '\n';
  return {};
}

void Preferences::write_request(const QString& key, const Request& request) {
  file.set_value(key, text_of(json_text(settings_to_json(request))));
}

bool Preferences::is_light() const {
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
  if (!file.value("theme").isValid())
    return QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Light;
#endif
  return file.value("theme") == "light";
}

}  // namespace overpaint
