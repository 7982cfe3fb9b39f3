#include "widgets/banner.h"

#include <QToolButton>

#include "widgets/parts.h"

namespace overpaint {

Banner::Banner(Tone tone, const QString& name) : label_(paragraph()), buttons_(new QHBoxLayout) {
  setObjectName(name);
  setProperty("tone", tone == Tone::Error ? "error" : tone == Tone::Offer ? "offer" : "notice");
  auto* dismiss = make_widget<QToolButton>("dismiss", tr("Dismiss"));
  dismiss->setText("✕");
  dismiss->setAutoRaise(true);
  dismiss->setAccessibleName(dismiss->toolTip());
  connect(dismiss, &QToolButton::clicked, this, [this] {
    clear();
    Q_EMIT dismissed();
  });

  setLayout(row_of({{row_of({{label_, 1}, buttons_}), 1}, dismiss}));
  hide();
}

void Banner::say(const QString& line) {
  // A batch may have a notice for each of thousands of pictures.
  constexpr int kMostLines = 12;
  if (lines_.size() <= kMostLines && !lines_.contains(line))
    lines_.append(lines_.size() < kMostLines ? line : tr("Further messages are not shown."));
  label_->setText(text());
  show();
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
  // More buttons than these would squeeze the text, so they go under it.
  constexpr int kMostButtonsBeside = 3;
  qobject_cast<QBoxLayout*>(buttons_->parent())
      ->setDirection(buttons_->count() > kMostButtonsBeside ? QBoxLayout::TopToBottom
                                                            : QBoxLayout::LeftToRight);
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
