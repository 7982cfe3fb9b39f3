#include "widgets/number_field.h"

#include <QDoubleSpinBox>
#include <QHBoxLayout>
#include <QSlider>

namespace overpaint {

NumberField::NumberField(const Setting& setting, double usual_most, double step)
    : slider_(new QSlider(Qt::Horizontal)), number_(new QDoubleSpinBox) {
  const QString name = QString::fromUtf8(setting.name);
  setToolTip(QString::fromUtf8(setting.help));
  setFocusProxy(number_);
  number_->setObjectName(name);
  number_->setDecimals(setting.holds<int>() ? 0 : 2);
  number_->setRange(setting.least, setting.most);
  number_->setSingleStep(step);
  number_->setAlignment(Qt::AlignRight);
  number_->setFixedWidth(fontMetrics().horizontalAdvance("0000000000"));
  slider_->setAccessibleName(name);
  slider_->setRange(qRound(setting.least / step), qRound(usual_most / step));
  connect(slider_, &QSlider::valueChanged, this,
          [this, step](int position) { number_->setValue(position * step); });
  connect(number_, &QDoubleSpinBox::valueChanged, this, [this, step](double value) {
    const QSignalBlocker blocker(slider_);
    slider_->setValue(qRound(value / step));
    chosen_ = true;
  });

  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(slider_, 1);
  row->addWidget(number_);
}

std::optional<double> NumberField::chosen() const {
  return chosen_ ? std::optional(number_->value()) : std::nullopt;
}

void NumberField::set_default(double value) {
  default_ = value;
  if (!chosen_) forget_choice();
}

void NumberField::forget_choice() {
  number_->setValue(default_);
  chosen_ = false;
}

}  // namespace overpaint
