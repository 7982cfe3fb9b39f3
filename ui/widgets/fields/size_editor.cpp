#include "widgets/fields/size_editor.h"

#include <QComboBox>
#include <cmath>

#include "widgets/parts.h"

namespace overpaint {

SizeEditor::SizeEditor()
    : shape_(new QComboBox),
      width_(spin_box("width", tr("Width"), 0, static_cast<int>(find_setting("size").most))),
      height_(spin_box("height", tr("Height"), 0, width_->maximum())) {
  shape_->addItem(tr("Auto"));
  for (const auto& [across, down] :
       {std::pair(1, 1), {4, 3}, {3, 4}, {3, 2}, {2, 3}, {16, 9}, {9, 16}}) {
    shape_->addItem(QString("%1:%2").arg(across).arg(down), 1.0 * across / down);
  }
  shape_->addItem(tr("Custom"));
  shape_->setToolTip(
      tr("The shape at which the model paints. Auto follows the picture, or the model"));
  connect(shape_, &QComboBox::activated, this, &SizeEditor::apply_shape);
  for (QSpinBox* side : {width_, height_}) {
    side->setSingleStep(step_);
    side->setSpecialValueText("–");
    side->setAccessibleName(side->toolTip());
    side->setAlignment(Qt::AlignRight);
    side->setFixedWidth(fontMetrics().horizontalAdvance("00000000"));
    connect(side, &QSpinBox::valueChanged, this, [this, side] { apply_side(side); });
  }
  assemble(find_setting("size"), shape_, {shape_, width_, height_});
}

Json SizeEditor::value() const {
  return shape_->currentIndex() == 0 ? Json()
                                     : Json(Size{width_->value(), height_->value()}.text());
}

void SizeEditor::set_value(const Json& value) {
  const QStringList sides = typed_text(value).split('x');
  shape_->setCurrentIndex(sides.size() == 2 ? shape_->count() - 1 : 0);
  show_size(sides.value(0).toInt(), sides.value(1).toInt());
}

void SizeEditor::set_model_size(int native_side, int step) {
  if (native_side == native_side_ && step == step_) return;
  native_side_ = native_side;
  step_ = std::max(step, 1);
  for (QSpinBox* side : {width_, height_}) side->setSingleStep(step_);
  if (shape_->currentData().isValid()) apply_shape();
}

void SizeEditor::set_automatic_size(QSize size) {
  for (const auto& [side, length] : {std::pair(width_, size.width()), {height_, size.height()}}) {
    const QString text = size.isEmpty() ? "–" : QString::number(length);
    // Qt reads the special text as 0, so a zero-width space keeps it apart from a typed number.
    if (const QString special = QChar(0x200b) + text; special != side->specialValueText())
      side->setSpecialValueText(special);
  }
}

void SizeEditor::apply_shape() {
  if (shape_->currentIndex() == 0) return show_size(0, 0);
  if (!shape_->currentData().isValid() && width_->value() > 0) return;
  const double stretch =
      std::sqrt(shape_->currentData().isValid() ? shape_->currentData().toDouble() : 1);
  show_rounded(native_side_ * stretch, native_side_ / stretch);
}

void SizeEditor::apply_side(QSpinBox* edited) {
  if (edited->value() == 0) return set_value({});
  if (shape_->currentIndex() == 0) shape_->setCurrentIndex(shape_->count() - 1);
  const double ratio = shape_->currentData().toDouble();
  const double side = std::max(edited->value(), step_);
  const int other = (edited == width_ ? height_ : width_)->value();
  const double unchanged = other > 0 ? other : native_side_;
  if (edited == width_) return show_rounded(side, ratio > 0 ? side / ratio : unchanged);
  show_rounded(ratio > 0 ? side * ratio : unchanged, side);
}

void SizeEditor::show_rounded(double width, double height) {
  show_size(std::max(qRound(width / step_), 1) * step_,
            std::max(qRound(height / step_), 1) * step_);
}

void SizeEditor::show_size(int width, int height) {
  const std::array blockers{QSignalBlocker(width_), QSignalBlocker(height_)};
  width_->setValue(width);
  height_->setValue(height);
  Q_EMIT changed();
}

}  // namespace overpaint
