#pragma once

#include "widgets/fields/editor.h"

class QComboBox;
class QSpinBox;

namespace overpaint {

/// A size that is left to the engine, of a common shape at the model's own area, or any.
class SizeEditor : public Editor {
 public:
  SizeEditor();

  Json value() const override;
  void set_value(const Json& value) override;
  void set_native_side(int side);

 private:
  void take_shape();
  void take_side(QSpinBox* edited);
  void show_size(double width, double height);

  QComboBox* shape_;
  QSpinBox* width_;
  QSpinBox* height_;
  int native_side_ = 512;
};

}  // namespace overpaint
