#include "widgets/empty_state.h"

#include "widgets/parts.h"

namespace overpaint {

QLabel* show_while_empty(QAbstractItemView* view, const QString& text,
                         const QList<QWidget*>& buttons) {
  QLabel* label = muted_paragraph(view->objectName() + "_empty", text);
  label->setAlignment(Qt::AlignCenter);
  QBoxLayout* row = row_of({nullptr, nullptr});
  for (QWidget* each : buttons) row->insertWidget(row->count() - 1, each);
  QWidget* panel =
      install_layout(new QWidget, column_of({nullptr, label, row, nullptr}), {24, 0, 24, 0});
  install_layout(view->viewport(), column_of({panel}));
  view->viewport()->layout()->setSizeConstraint(QLayout::SetNoConstraint);
  const QAbstractItemModel* model = view->model();
  const auto update = [=] { panel->setVisible(model->rowCount() == 0); };
  QObject::connect(model, &QAbstractItemModel::rowsInserted, panel, update);
  QObject::connect(model, &QAbstractItemModel::rowsRemoved, panel, update);
  QObject::connect(model, &QAbstractItemModel::modelReset, panel, update);
  update();
  return label;
}

}  // namespace overpaint
