#include "widgets/banner.h"

#include <QToolButton>

#include "widgets/parts.h"

namespace overpaint {

Banner::Banner(Tone tone, const QString& name)
    : tone_(tone), label_(paragraph()), buttons_(new QHBoxLayout) {
  setObjectName(name);
  show_tone(tone);
  auto* dismiss = make_widget<QToolButton>("dismiss", tr("Dismiss"));
  dismiss->setText("✕");
  dismiss->setAutoRaise(true);
  dismiss->setAccessibleName(dismiss->toolTip());
  connect(dismiss, &QToolButton::clicked, this, [this] {
    clear();
    Q_EMIT dismissed();
  });

  setAttribute(Qt::WA_NoMousePropagation);
  buttons_->setAlignment(Qt::AlignLeft);
  install_layout(this, row_of({{column_of({label_, buttons_}), 1}, dismiss}), {12, 7, 6, 7});
  layout()->setAlignment(dismiss, Qt::AlignTop);
  hide();
}

void Banner::say(const QString& line) {
  // A batch may have a notice for each of thousands of pictures.
  constexpr int kMostLines = 12;
  if (lines_.size() <= kMostLines && !lines_.contains(line))
    lines_.append(lines_.size() < kMostLines ? line : tr("Further messages are not shown."));
  label_->setText(text());
  show_tone(tone_);
  show();
}

void Banner::confirm(const QString& line) {
  const bool is_alone = lines_.isEmpty() || property("tone") == "success";
  say(line);
  if (is_alone) show_tone(Tone::Success);
}

void Banner::show_tone(Tone tone) {
  constexpr std::array kNames{"offer", "success", "notice", "error"};
  set_style_property(this, "tone", kNames.at(static_cast<size_t>(tone)));
}

void Banner::offer(const QString& name, const QString& text, const std::function<void()>& pressed) {
  add_button(name, text, [this, pressed] {
    clear();
    pressed();
  });
}

QPushButton* Banner::add_button(const QString& name, const QString& text,
                                const std::function<void()>& pressed) {
  QPushButton* added = button(name, text, text, pressed);
  buttons_->addWidget(added);
  return added;
}

void Banner::clear() {
  lines_.clear();
  while (const std::unique_ptr<QLayoutItem> item{buttons_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  hide();
}

}  // namespace overpaint
