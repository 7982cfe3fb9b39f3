#pragma once

#include <QWidget>

#include "presets/preset.h"

class QComboBox;
class QLineEdit;

namespace overpaint {

/// Chooses a setting to sweep, and its values.
class AxisRow : public QWidget {
  Q_OBJECT

 public:
  /// Its parts are named "axis_<number>" and "values_<number>".
  explicit AxisRow(int number);

  /// Returns nothing while no setting is chosen. Throws InputError.
  std::optional<Axis> axis() const;
  /// The name of the setting if the user has typed values for it, or else empty.
  std::string typed_setting() const;
  void set_axis(const std::optional<Axis>& axis);
  /// Hides the other settings in the list. If one of them is chosen, its values are greyed out and
  /// not swept.
  void offer_only(const std::function<bool(const std::string& setting)>& is_offered);

 Q_SIGNALS:
  void changed();

 private:
  bool has_offered_setting() const;

  QComboBox* setting_;
  QLineEdit* values_;
  /// The axis from `set_axis`, until the user edits it.
  std::optional<Axis> given_;
};

}  // namespace overpaint
