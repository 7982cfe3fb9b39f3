#pragma once

#include "widgets/fields/editor.h"

class QComboBox;
class QSpinBox;

namespace overpaint {

/// Edits the size: automatic, a common aspect ratio at the model's native area, or any width and
/// height.
class SizeEditor : public Editor {
  Q_OBJECT

 public:
  SizeEditor();

  Json value() const override;
  void set_value(const Json& value) override;
  /// The model was trained on squares of `native_side`, and takes sides that are multiples of
  /// `step`.
  void set_model_size(int native_side, int step);
  /// Shows the size that Auto stands for. An empty size is one that is not known.
  void set_automatic_size(QSize size);

 private:
  void apply_shape();
  void apply_side(QSpinBox* edited);
  void show_rounded(double width, double height);
  void show_size(int width, int height);

  QComboBox* shape_;
  QSpinBox* width_;
  QSpinBox* height_;
  int native_side_ = 512;
  int step_ = 8;
};

}  // namespace overpaint
