#pragma once

#include <QMenu>

#include "presets/preset.h"

namespace overpaint {

/// The user's presets and those that ship, with ways to open another and to save one.
class PresetMenu : public QMenu {
  Q_OBJECT

 public:
  /// With `no_preset`, there is an entry for choosing none. `present` gives what is to be saved, or
  /// throws InputError.
  PresetMenu(QWidget* parent, QString no_preset, std::function<Preset()> present);

  void load(const fs::path& file);

 Q_SIGNALS:
  void chosen(const std::optional<overpaint::Preset>& preset);
  void failed(const QString& cause);

 private:
  void fill();
  void save();

  QString no_preset_;
  std::function<Preset()> present_;
};

}  // namespace overpaint
