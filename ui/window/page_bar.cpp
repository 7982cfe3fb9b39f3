#include "window/page_bar.h"

#include <QStackedWidget>

#include "widgets/actions.h"
#include "widgets/parts.h"

namespace overpaint {

PageBar::PageBar(QStackedWidget& pages, QWidget* beside_tabs, QWidget* beside_purpose)
    : stack_(pages), tabs_(new QHBoxLayout), purpose_(caption("page_purpose")) {
  setObjectName("page_bar");
  tabs_->setSpacing(0);
  QLayout* column =
      column_of({row_of({tabs_, nullptr, beside_tabs}), row_of({{purpose_, 1}, beside_purpose})});
  column->setSpacing(0);
  install_layout(this, column, {14, 0, 10, 2});
  connect(&pages, &QStackedWidget::currentChanged, this, &PageBar::show_current);
}

void PageBar::add_group(const QString& title, const QList<Page>& pages) {
  if (!pages_.isEmpty()) {
    auto* divider = new QFrame;
    divider->setFrameShape(QFrame::VLine);
    divider->setForegroundRole(QPalette::Mid);
    divider->setFixedSize(21, fontMetrics().height());
    tabs_->addWidget(divider);
  }
  if (!title.isEmpty()) {
    QLabel* label = muted_paragraph("", title.toUpper());
    label->setWordWrap(false);
    label->setStyleSheet("font-size: 7pt; font-weight: bold; padding-right: 4px;");
    tabs_->addWidget(label);
  }
  for (const Page& page : pages) {
    pages_.append(page);
    actions_.append(checkable(make_action(this, QString("page_") + page.name, page.title,
                                          {QString("Ctrl+%1").arg(page.digit)}, page.purpose,
                                          [this, widget = page.widget] {
                                            stack_.setCurrentWidget(widget);
                                            show_current();
                                          })));
    QToolButton* tab = tool_button(actions_.back(), Qt::ToolButtonTextOnly);
    tab->setAutoRaise(false);
    tab->setProperty("tab", true);
    tab->setFocusPolicy(Qt::TabFocus);
    tabs_->addWidget(tab);
    stack_.addWidget(page.widget);
  }
}

const PageBar::Page& PageBar::current() const { return pages_.at(stack_.currentIndex()); }

void PageBar::show_current() {
  if (stack_.currentIndex() < 0) return;
  for (int index = 0; index < actions_.size(); ++index)
    actions_[index]->setChecked(index == stack_.currentIndex());
  purpose_->setText(current().purpose);
}

}  // namespace overpaint
