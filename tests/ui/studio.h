// The real window over the real engine, and a user's hands.
#pragma once

#include <QAbstractButton>
#include <QFileDialog>
#include <QFutureWatcher>
#include <QLineEdit>
#include <QTabWidget>
#include <QTemporaryDir>
#include <QTreeView>

#include "suites.h"
#include "widgets/banner.h"
#include "widgets/picture_view.h"
#include "window/main_window.h"
#include "window/preferences.h"

namespace overpaint {

constexpr int kPatience = 120'000;

class Studio {
 public:
  explicit Studio(const QStringList& engine = {})
      : window(engine.isEmpty() ? preferences.engine_command() : engine, preferences) {
    window.show();
  }

  template <class Widget>
  Widget* find(const QString& name) const {
    auto* widget = window.findChild<Widget*>(name);
    if (!widget) qFatal("The window has no %s.", qPrintable(name));
    return widget;
  }

  void press(const QString& name) const {
    QTest::mouseClick(find<QAbstractButton>(name), Qt::LeftButton);
  }

  bool can_press(const QString& name) const { return find<QAbstractButton>(name)->isEnabled(); }

  /// Replaces a field's text, key by key. A line break at the end presses Return.
  void type(const QString& name, const QString& text) const {
    auto* field = find<QWidget>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text.section('\n', 0, 0));
    if (text.endsWith('\n')) QTest::keyClick(field, Qt::Key_Return);
  }

  void answer_dialog(const QString& path) const {
    auto* dialog = window.findChild<QFileDialog*>();
    if (!dialog) qFatal("No file dialog is open.");
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog*>(dialog)->accept();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  void show_page(int index) const { find<QTabWidget>("pages")->setCurrentIndex(index); }

  /// A table's column, as "first|second".
  QString column(const QString& table, int index) const {
    const QAbstractItemModel& rows = *find<QTreeView>(table)->model();
    QStringList cells;
    for (int row = 0; row < rows.rowCount(); ++row)
      cells.append(rows.index(row, index).data().toString());
    return cells.join('|');
  }

  void choose_row(const QString& table, const QString& first_cell) const {
    auto* view = find<QTreeView>(table);
    const auto row = static_cast<int>(column(table, 0).split('|').indexOf(first_cell));
    view->setCurrentIndex(view->model()->index(row, 0));
  }

  QImage picture(const QString& name) const { return find<PictureView>(name)->picture(); }
  QString errors() const { return find<Banner>("errors")->text(); }

  /// Waits until no job runs and no picture is being read or written.
  [[nodiscard]] bool settle() const {
    return QTest::qWaitFor(
        [this] {
          return can_press("generate") && !can_press("cancel") && !can_press("models_cancel") &&
                 !can_press("graphs_cancel") && !window.findChild<QFutureWatcherBase*>();
        },
        kPatience);
  }

  Preferences preferences;
  MainWindow window;
};

}  // namespace overpaint
