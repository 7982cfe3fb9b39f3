#pragma once

#include <QObject>
#include <QTimer>
#include <QVariantMap>

#include "base/files.h"

namespace overpaint {

/// Values in an INI file as QSettings reads it. It is saved with `write_file`, because on a full
/// disk QSettings replaces the file with an empty one and reports no error.
class IniFile : public QObject {
  Q_OBJECT

 public:
  explicit IniFile(fs::path path);
  /// Tries to save any pending changes.
  ~IniFile() override;

  const fs::path& path() const { return path_; }
  QVariant value(const QString& key, const QVariant& fallback = {}) const {
    return values_.value(key, fallback);
  }
  /// Takes bytes, or anything that converts to text. The file is saved a moment later.
  void set_value(const QString& key, const QVariant& value);
  /// Saves pending changes at once. On failure it throws Error, and keeps the changes for a later
  /// try.
  void save();

 Q_SIGNALS:
  void failed(const QString& cause);

 private:
  fs::path path_;
  QVariantMap values_;
  QTimer timer_;
  bool has_changes_ = false;
};

}  // namespace overpaint
