#pragma once

#include <QWidget>

#include "presets/preset.h"

class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;

namespace overpaint {

/// Chooses a setting to sweep, and its values: a range for a number, ticks for a choice, and one on
/// each line for a text. Numbers and choices can also be typed.
class AxisRow : public QWidget {
  Q_OBJECT

 public:
  /// Its parts are named "axis_<number>", "values_<number>" and so on.
  explicit AxisRow(int number);

  /// Returns nothing while no setting is chosen. Throws InputError.
  std::optional<Axis> axis() const;
  /// The name of the setting if the user has given values for it, or else empty.
  std::string typed_setting() const;
  void set_axis(const std::optional<Axis>& axis);
  /// Hides the other settings in the list. If one of them is chosen, its values are greyed out and
  /// not swept.
  void offer_only(const std::function<bool(const std::string& setting)>& is_offered);
  bool has_setting() const { return !name().empty(); }

 Q_SIGNALS:
  void changed();

 private:
  std::string name() const;
  QString typed_values() const;
  bool has_offered_setting() const;
  void list_settings();
  QWidget* make_range(int number);
  void show_editors();
  void apply_range();
  void fill_menu();
  void notify_edited();
  void show_problem();

  QComboBox* setting_;
  QLineEdit* values_;
  QPlainTextEdit* texts_;
  QPushButton* choices_;
  QLabel* problem_;
  /// From, to and step.
  QList<QDoubleSpinBox*> bounds_;
  QWidget* range_;
  QWidget* editors_;
  /// The axis from `set_axis`, until the user edits it.
  std::optional<Axis> given_;
};

}  // namespace overpaint
