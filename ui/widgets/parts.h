// Small widgets and layouts that pages are put together from.
#pragma once

#include <QBoxLayout>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QStyle>
#include <QTreeWidget>
#include <functional>

#include "state/text.h"

namespace overpaint {

template <class Widget>
Widget* make_widget(const QString& name, const QString& help = {}) {
  auto* widget = new Widget;
  widget->setObjectName(name);
  widget->setToolTip(help);
  return widget;
}

/// A label for text from files, models and users, which Qt would otherwise take for HTML.
inline QLabel* paragraph() {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

/// A paragraph in the muted text colour.
inline QLabel* muted_paragraph(const QString& name, const QString& text = {}) {
  QLabel* label = paragraph();
  label->setText(text);
  label->setObjectName(name);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

/// One muted line, which never makes its pane wider.
inline QLabel* caption(const QString& name) {
  QLabel* label = muted_paragraph(name);
  label->setWordWrap(false);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return label;
}

inline QLabel* heading(const QString& text) {
  auto* label = new QLabel(text);
  label->setProperty("heading", true);
  return label;
}

template <class Pressed>
QPushButton* button(const QString& name, const QString& text, const QString& help,
                    Pressed pressed) {
  auto* made = make_widget<QPushButton>(name, help);
  made->setText(text);
  QObject::connect(made, &QPushButton::clicked, made, std::move(pressed));
  return made;
}

/// Marks the button as the one next step of its page.
template <class Button>
Button* primary(Button* made) {
  made->setProperty("primary", true);
  return made;
}

/// Sets a property that the style sheet selects by, and restyles the widget.
inline void set_style_property(QWidget* widget, const char* name, const QVariant& value) {
  if (widget->property(name) == value) return;
  widget->setProperty(name, value);
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
}

/// Makes a user's text safe as the text of a button or a menu's entry.
inline QString without_mnemonic(QString text) { return text.replace("&", "&&"); }

/// Makes a user's text safe as a tooltip, which Qt would otherwise take for HTML.
inline QString plain_tooltip(const QString& text) { return "<p>" + text.toHtmlEscaped() + "</p>"; }

/// A button that opens a menu, which the caller fills.
inline QPushButton* menu_button(const QString& name, const QString& text, const QString& help) {
  QPushButton* made = button(name, text, help, [] {});
  made->setMenu(new QMenu(made));
  return made;
}

inline QLineEdit* line_edit(const QString& name, const QString& help, const QString& hint = {}) {
  auto* field = make_widget<QLineEdit>(name, help);
  field->setPlaceholderText(hint);
  return field;
}

inline QPlainTextEdit* read_only_text(const QString& name, const QString& help) {
  auto* text = make_widget<QPlainTextEdit>(name, help);
  text->setReadOnly(true);
  return text;
}

struct Gap {
  int pixels;
};

/// A part of a row or a column. A widget or a layout may have a stretch factor, as in `{view, 1}`,
/// and null adds a stretch.
struct BoxItem {
  BoxItem(QWidget* widget, int stretch = 0)
      : add_to([=](QBoxLayout& box) { box.addWidget(widget, stretch); }) {}
  BoxItem(QLayout* layout, int stretch = 0)
      : add_to([=](QBoxLayout& box) { box.addLayout(layout, stretch); }) {}
  BoxItem(Gap gap) : add_to([=](QBoxLayout& box) { box.addSpacing(gap.pixels); }) {}
  BoxItem(std::nullptr_t) : add_to([](QBoxLayout& box) { box.addStretch(); }) {}

  std::function<void(QBoxLayout&)> add_to;
};

inline QHBoxLayout* row_of(std::initializer_list<BoxItem> items) {
  auto* row = new QHBoxLayout;
  for (const BoxItem& item : items) item.add_to(*row);
  return row;
}

inline QVBoxLayout* column_of(std::initializer_list<BoxItem> items) {
  auto* column = new QVBoxLayout;
  for (const BoxItem& item : items) item.add_to(*column);
  return column;
}

constexpr QMargins kPageMargins{14, 10, 14, 12};

/// Gives the widget its layout, and returns the widget.
inline QWidget* install_layout(QWidget* widget, QLayout* layout, const QMargins& margins = {}) {
  layout->setContentsMargins(margins);
  widget->setLayout(layout);
  return widget;
}

/// A framed box around a layout.
inline QFrame* card(QLayout* layout) {
  auto* frame = new QFrame;
  frame->setProperty("card", true);
  install_layout(frame, layout, {12, 10, 12, 10});
  return frame;
}

inline QScrollArea* scroll_area(QWidget* content) {
  auto* scroller = new QScrollArea;
  scroller->setWidget(content);
  scroller->setWidgetResizable(true);
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setFocusPolicy(Qt::NoFocus);
  return scroller;
}

inline QSpinBox* spin_box(const QString& name, const QString& help, int least, int most) {
  auto* field = make_widget<QSpinBox>(name, help);
  field->setRange(least, most);
  field->setKeyboardTracking(false);
  return field;
}

inline QTreeWidget* table(const QString& name, const QStringList& columns) {
  auto* made = make_widget<QTreeWidget>(name);
  made->setHeaderLabels(columns);
  made->setRootIsDecorated(false);
  made->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  made->setStyleSheet("QTreeView::item { padding: 3px 12px 3px 3px; }");
  return made;
}

/// Changes the rows in place, so that the selection and the scrolling stay.
inline void fill_table(QTreeWidget& table, const QList<QStringList>& rows) {
  while (table.topLevelItemCount() > rows.size())
    delete table.takeTopLevelItem(table.topLevelItemCount() - 1);
  while (table.topLevelItemCount() < rows.size()) table.addTopLevelItem(new QTreeWidgetItem);
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < rows[row].size(); ++column) {
      table.topLevelItem(row)->setText(column, rows[row][column]);
    }
  }
}

/// Opens a dialog for an existing file or folder, and calls `chosen` unless it is cancelled.
template <class Chosen>
void choose_path(QWidget* parent, const QString& title, QFileDialog::FileMode mode, Chosen chosen) {
  auto* dialog = new QFileDialog(parent, title);
  dialog->setFileMode(mode);
  dialog->setOption(QFileDialog::ShowDirsOnly, mode == QFileDialog::Directory);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, std::move(chosen));
  dialog->open();
}

}  // namespace overpaint
