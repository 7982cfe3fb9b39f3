#pragma once

#include "widgets/fields/editor.h"

class QDoubleSpinBox;
class QSlider;

namespace overpaint {

/// A slider over a setting's usual values, and a field that takes its whole range. It shows the
/// default until the user chooses a value.
class NumberEditor : public Editor {
 public:
  NumberEditor(const Setting& setting, double slider_most, double step, double fallback = 0);

  Json value() const override;
  void set_value(const Json& value) override;
  void set_default(double value);
  /// The slider starts at the setting's least value unless this is called.
  void set_slider_least(double least);
  /// The user's value, or else the default.
  double number() const { return chosen_.value_or(default_); }

 private:
  void show_number();

  QSlider* slider_;
  QDoubleSpinBox* number_;
  double step_;
  double default_;
  /// A restored value keeps the decimals that the field does not show.
  std::optional<double> chosen_;
};

}  // namespace overpaint
