#pragma once

#include <QWidget>
#include <optional>

#include "settings/settings.h"

class QDoubleSpinBox;
class QSlider;

namespace overpaint {

/// A slider over a setting's usual values, and a field that takes its whole range. It shows the
/// model's default until the user chooses a value.
class NumberField : public QWidget {
  Q_OBJECT

 public:
  NumberField(const Setting& setting, double usual_most, double step);

  std::optional<double> chosen() const;
  void set_default(double value);
  void forget_choice();

 private:
  QSlider* slider_;
  QDoubleSpinBox* number_;
  double default_ = 0;
  bool chosen_ = false;
};

}  // namespace overpaint
