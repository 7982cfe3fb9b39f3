// The real window over the real engine, and a user's hands.
#pragma once

#include <QAbstractButton>
#include <QFileDialog>
#include <QFutureWatcher>
#include <QLineEdit>
#include <QTemporaryDir>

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

  /// Replaces a field's text, key by key.
  void type(const QString& name, const QString& text) const {
    auto* field = find<QWidget>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
  }

  void answer_dialog(const QString& path) const {
    auto* dialog = window.findChild<QFileDialog*>();
    if (!dialog) qFatal("No file dialog is open.");
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog*>(dialog)->accept();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  QImage picture(const QString& name) const { return find<PictureView>(name)->picture(); }
  QString errors() const { return find<Banner>("errors")->text(); }

  /// Waits until no job runs and no picture is being read or written.
  [[nodiscard]] bool settle() const {
    return QTest::qWaitFor(
        [this] {
          return can_press("generate") && !can_press("cancel") &&
                 !window.findChild<QFutureWatcherBase*>();
        },
        kPatience);
  }

  Preferences preferences;
  MainWindow window;
};

}  // namespace overpaint
