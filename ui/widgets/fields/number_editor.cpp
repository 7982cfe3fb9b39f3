#include "widgets/fields/number_editor.h"

#include <QDoubleSpinBox>
#include <QSlider>

#include "base/strings.h"

namespace overpaint {

NumberEditor::NumberEditor(const Setting& setting, double slider_most, double step, double fallback)
    : slider_(new QSlider(Qt::Horizontal)),
      number_(new QDoubleSpinBox),
      step_(step),
      default_(fallback) {
  number_->setDecimals(step >= 1 ? 0 : 2);
  number_->setRange(setting.least, setting.most);
  number_->setSingleStep(step);
  number_->setAlignment(Qt::AlignRight);
  number_->setFixedWidth(fontMetrics().horizontalAdvance("00000000"));
  slider_->setRange(qRound(setting.least / step), qRound(slider_most / step));
  slider_->setMinimumWidth(40);
  show_number();
  connect(slider_, &QSlider::valueChanged, this,
          [this](int position) { number_->setValue(position * step_); });
  connect(number_, &QDoubleSpinBox::valueChanged, this, [this](double value) {
    const QSignalBlocker blocker(slider_);
    slider_->setValue(qRound(value / step_));
    chosen_ = value;
    Q_EMIT changed();
    Q_EMIT committed();
  });
  assemble(setting, number_, {slider_, number_});
}

Json NumberEditor::value() const {
  if (!chosen_) return {};
  return step_ >= 1 ? Json(qRound(*chosen_)) : Json(*chosen_);
}

void NumberEditor::set_value(const Json& value) {
  chosen_ = parse_number(typed_text(value).toStdString());
  if (chosen_) chosen_ = std::clamp(*chosen_, number_->minimum(), number_->maximum());
  show_number();
  Q_EMIT changed();
}

void NumberEditor::set_default(double value) {
  default_ = value;
  if (!chosen_) show_number();
}

void NumberEditor::set_slider_least(double least) {
  const QSignalBlocker blocker(slider_);
  slider_->setMinimum(qRound(least / step_));
}

void NumberEditor::show_number() {
  const std::array blockers{QSignalBlocker(slider_), QSignalBlocker(number_)};
  number_->setValue(number());
  slider_->setValue(qRound(number() / step_));
}

}  // namespace overpaint
