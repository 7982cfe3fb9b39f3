#pragma once

#include <QMenu>

#include "presets/preset.h"

namespace overpaint {

/// Such as "Fast draft" for fast-draft.yaml.
QString preset_title(const std::string& name);
/// True for a preset that the Paint page can take: it has no sweep, and names no files.
bool is_for_painting(const Preset& preset);

/// Lists the user's presets and the bundled ones, with entries to open and to save a preset.
class PresetMenu : public QMenu {
  Q_OBJECT

 public:
  /// `no_preset`, if not empty, labels an entry that chooses none. `present` returns the preset to
  /// save, or throws InputError.
  PresetMenu(QWidget* parent, QString no_preset, std::function<Preset()> present);

  void load(const fs::path& file);

  /// The name of the preset that has a tick.
  std::string active;
  /// Whether to leave out the presets that the Paint page cannot take.
  bool lists_only_painting = false;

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
