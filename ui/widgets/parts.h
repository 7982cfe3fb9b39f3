// Small widgets that pages are put together from.
#pragma once

#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QTreeWidget>

#include "state/text.h"

namespace overpaint {

inline QLabel* heading(const QString& text) {
  auto* label = new QLabel(text);
  label->setProperty("heading", true);
  return label;
}

template <class Pressed>
QPushButton* button(const QString& name, const QString& text, const QString& help,
                    Pressed pressed) {
  auto* made = new QPushButton(text);
  made->setObjectName(name);
  made->setToolTip(help);
  QObject::connect(made, &QPushButton::clicked, made, std::move(pressed));
  return made;
}

/// A null widget adds a stretch.
inline QHBoxLayout* row_of(std::initializer_list<QWidget*> widgets) {
  auto* row = new QHBoxLayout;
  for (QWidget* widget : widgets) {
    if (widget) {
      row->addWidget(widget);
    } else {
      row->addStretch();
    }
  }
  return row;
}

inline QScrollArea* scroll_area(QWidget* content) {
  auto* scroller = new QScrollArea;
  scroller->setWidget(content);
  scroller->setWidgetResizable(true);
  scroller->setFrameShape(QFrame::NoFrame);
  return scroller;
}

inline QSpinBox* spin_box(const QString& name, const QString& help, int least, int most) {
  auto* field = new QSpinBox;
  field->setObjectName(name);
  field->setToolTip(help);
  field->setRange(least, most);
  field->setKeyboardTracking(false);
  return field;
}

inline QTreeWidget* table(const QString& name, const QStringList& columns) {
  auto* made = new QTreeWidget;
  made->setObjectName(name);
  made->setHeaderLabels(columns);
  made->setRootIsDecorated(false);
  made->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  made->setStyleSheet("QTreeView::item { padding-right: 12px; }");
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

/// The caller opens the dialog. A name that is typed without a suffix gets `suffix`.
inline QFileDialog* save_dialog(QWidget* parent, const QString& title, const QString& place,
                                const QString& filter, const QString& suffix) {
  auto* dialog = new QFileDialog(parent, title, place, filter);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(suffix);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  return dialog;
}

}  // namespace overpaint
