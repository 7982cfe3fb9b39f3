#include "state/store/ini_file.h"

#include <QSettings>
#include <QUrl>
#include <iostream>

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {
namespace {

QVariant as_text_or_bytes(const QVariant& value) {
  if (value.typeId() == QMetaType::QByteArray) return value;
  // QSettings reads an unquoted value with commas as a list.
  if (value.typeId() == QMetaType::QStringList) return value.toStringList().join(',');
  return value.toString();
}

QByteArray ini_key(const QString& key) {
  return QUrl::toPercentEncoding(key, "/").replace('/', '\\');
}

QByteArray ini_value(const QVariant& value) {
  if (value.typeId() == QMetaType::QByteArray) {
    QByteArray escaped;
    for (const char byte : value.toByteArray()) escaped += "\\x" + QByteArray(1, byte).toHex();
    return "@ByteArray(" + escaped + ")";
  }
  QByteArray text = value.toString().toUtf8();
  text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
  // A single @ would begin the name of a type.
  if (text.startsWith('@')) text.prepend('@');
  return '"' + text + '"';
}

QByteArray ini_text(const QVariantMap& values) {
  std::map<QString, QByteArray> sections;
  for (const auto& [key, value] : values.asKeyValueRange()) {
    const qsizetype slash = key.indexOf('/');
    sections[slash < 0 ? "General" : key.left(slash)] +=
        ini_key(key.mid(slash + 1)) + '=' + ini_value(value) + '\n';
  }
  QByteArrayList parts;
  for (const auto& [name, lines] : sections) parts.append('[' + ini_key(name) + "]\n" + lines);
  return parts.join('\n');
}

}  // namespace

IniFile::IniFile(fs::path path) : path_(std::move(path)) {
  const QSettings stored(text_of(path_.string()), QSettings::IniFormat);
  for (const QString& key : stored.allKeys()) values_[key] = as_text_or_bytes(stored.value(key));
  timer_.setSingleShot(true);
  timer_.setInterval(200);
  connect(&timer_, &QTimer::timeout, this, [this] {
    try {
      save();
    } catch (const std::exception& error) {
      Q_EMIT failed(text_of(explain(error)));
    }
  });
}

IniFile::~IniFile() {
  try {
    save();
  } catch (const std::exception& error) {
    std::cerr << explain(error) << '\n';
  }
}

void IniFile::set_value(const QString& key, const QVariant& value) {
  const QVariant stored = as_text_or_bytes(value);
  if (std::exchange(values_[key], stored) == stored) return;
  has_changes_ = true;
  if (!timer_.isActive()) timer_.start();
}

void IniFile::save() {
  if (!has_changes_) return;
  make_folder(path_.parent_path());
  write_file(path_, ini_text(values_).toStdString());
  has_changes_ = false;
}

}  // namespace overpaint
