#include <QAbstractSpinBox>
#include <QCheckBox>
#include <QClipboard>
#include <QMenu>
#include <QMenuBar>
#include <QStandardPaths>

#include "ui/studio.h"

namespace overpaint {
namespace {

/// Notes which action a key reaches, and keeps that action from running.
class ShortcutWatch : public QObject {
 public:
  QAction* reached = nullptr;

 protected:
  bool eventFilter(QObject* action, QEvent* event) override {
    if (event->type() != QEvent::Shortcut) return false;
    reached = static_cast<QAction*>(action);
    return true;
  }
};

QList<QAction*> menu_actions(const Studio& studio) {
  QList<QAction*> actions;
  for (const QAction* title : studio.window.menuBar()->actions())
    actions += title->menu()->actions();
  actions.removeIf([](const QAction* action) { return action->shortcut().isEmpty(); });
  return actions;
}

/// The line in which the field's text is typed, if it has one.
QLineEdit* line_of(QWidget* field) {
  auto* line = qobject_cast<QLineEdit*>(field);
  return line ? line : field->findChild<QLineEdit*>();
}

bool takes_text(QWidget* field) {
  if (const auto* text = qobject_cast<QPlainTextEdit*>(field)) return !text->isReadOnly();
  return line_of(field) && !line_of(field)->isReadOnly();
}

QString content_of(QWidget* field) {
  if (const auto* text = qobject_cast<QPlainTextEdit*>(field)) return text->toPlainText();
  if (line_of(field)) return line_of(field)->text();
  return field->metaObject()->userProperty().read(field).toString();
}

/// Leaves the cursor in the middle, where any key that deletes has something to delete.
void fill_field(QWidget* field) {
  if (!takes_text(field)) return;
  if (auto* text = qobject_cast<QPlainTextEdit*>(field)) {
    text->setPlainText("one two");
    text->moveCursor(QTextCursor::NextWord);
    return;
  }
  line_of(field)->setText(field->inherits("QAbstractSpinBox") ? "16" : "16 32");
  line_of(field)->setCursorPosition(1);
}

/// One of each kind of field that a page shows.
QList<QWidget*> kinds_of_field(const QWidget& page, QSet<QString>& kinds) {
  QList<QWidget*> fields;
  for (QWidget* field : page.findChildren<QWidget*>()) {
    const bool is_field =
        std::ranges::any_of(std::array{"QLineEdit", "QPlainTextEdit", "QAbstractSpinBox",
                                       "QComboBox", "QCheckBox", "QSlider"},
                            [&](const char* kind) { return field->inherits(kind); });
    if (!is_field || field->focusProxy() || !field->isVisible() || !field->isEnabled()) continue;
    const QString kind =
        QString(field->metaObject()->className()) + (takes_text(field) ? " for text" : "");
    if (!kinds.contains(kind)) fields.append(field);
    kinds.insert(kind);
  }
  return fields;
}

/// What goes wrong when the action's shortcut is pressed in the field, if anything does.
QString fault_of(QAction* action, bool enabled, QWidget* field) {
  static const QStringList editing_keys{"Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+V", "Ctrl+Del"};
  const QString keys = action->shortcut().toString();
  const bool is_typed = keys.size() == 1;
  const bool is_fields_key = takes_text(field) && (is_typed || editing_keys.contains(keys));
  fill_field(field);
  const QString before = content_of(field);
  ShortcutWatch watch;
  action->installEventFilter(&watch);
  const bool was_enabled = action->isEnabled();
  action->setEnabled(enabled);
  QTest::keySequence(field, action->shortcut());
  action->setEnabled(was_enabled);

  const bool is_edited = content_of(field) != before;
  if ((watch.reached == action) != (enabled && !is_fields_key))
    return watch.reached ? "runs its action" : "does not run its action";
  if (is_edited && !is_fields_key && (enabled || !is_typed)) return "changes the field";
  const bool must_edit =
      is_fields_key && !keys.endsWith('Z') && !field->inherits("QAbstractSpinBox");
  return must_edit && !is_edited ? "does not edit the text" : "";
}

class ShortcutsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void every_shortcut_in_every_kind_of_field() {
    const Studio studio;
    QVERIFY(studio.settle());
    QApplication::clipboard()->setText("7");
    studio.press("engine_fold");
    QSet<QString> kinds;
    QStringList faults;
    auto* pages = studio.find<QStackedWidget>("pages");
    for (int page = 0; page < pages->count(); ++page) {
      pages->setCurrentIndex(page);
      for (QWidget* field : kinds_of_field(*pages->currentWidget(), kinds)) {
        QVERIFY(studio.focus(field));
        for (QAction* action : menu_actions(studio)) {
          for (const bool enabled : {true, false}) {
            const QString fault = fault_of(action, enabled, field);
            if (!fault.isEmpty())
              faults.append(QString("%1 (%2) in %3 %4")
                                .arg(action->shortcut().toString(),
                                     enabled ? "enabled" : "disabled", field->objectName(), fault));
          }
        }
      }
    }
    QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
    QCOMPARE(kinds, QSet<QString>({"QLineEdit", "QLineEdit for text", "QPlainTextEdit",
                                   "QPlainTextEdit for text", "QSpinBox for text",
                                   "QDoubleSpinBox for text", "QComboBox", "QComboBox for text",
                                   "QCheckBox", "QSlider"}));
  }

  /// Qt gives fields more keys there than on the offscreen platform, such as Ctrl+U and Ctrl+K.
  void every_shortcut_on_x11() {
    if (QStandardPaths::findExecutable("Xvfb").isEmpty()) QSKIP("Xvfb is not installed.");
    QProcess server;
    server.start("Xvfb", {"-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"});
    QVERIFY(server.waitForReadyRead(kPatience));
    const QString failure =
        failure_in_child("ShortcutsTest", {"DISPLAY=:" + server.readLine().trimmed()},
                         {"-platform", "xcb", "every_shortcut_in_every_kind_of_field",
                          "keys_in_fields_destroy_nothing"});
    server.terminate();
    server.waitForFinished();
    QVERIFY2(failure.isEmpty(), qPrintable(failure));
  }

  void keys_in_fields_destroy_nothing() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("seed", "123");
    QVERIFY(studio.act("generate"));
    auto* prompt = studio.find<QPlainTextEdit>("prompt");
    QVERIFY(studio.focus(prompt));
    prompt->moveCursor(QTextCursor::Start);
    QTest::keyClick(prompt, Qt::Key_Delete, Qt::ControlModifier);
    QVERIFY(prompt->toPlainText().startsWith("mountains"));
    QCOMPARE(studio.results().size(), 1);

    auto* steps = studio.find<QWidget>("steps");
    QVERIFY(studio.focus(steps));
    QTest::keyClick(steps, Qt::Key_U, Qt::ControlModifier);
    QVERIFY(studio.settle());
    QCOMPARE(content_of(steps), "4");
    QCOMPARE(studio.picture("input"), studio.picture("result"));

    auto* seed = studio.find<QLineEdit>("seed");
    QVERIFY(studio.focus(seed));
    for (const Qt::Key key : {Qt::Key_K, Qt::Key_R}) {
      QTest::keyClick(seed, key, Qt::ControlModifier);
      QVERIFY(seed->text() != "123");

      QTest::keyClick(seed, Qt::Key_Z, Qt::ControlModifier);
      QCOMPARE(seed->text(), "123");
    }
  }

  void generate_takes_a_number_that_is_still_being_typed() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.choose("size", "1:1");
    auto* width = studio.find<QWidget>("width");
    QVERIFY(studio.focus(width));
    studio.type("width", "64");
    QTest::keyClick(width, Qt::Key_Return, Qt::ControlModifier);
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("result").size(), QSize(64, 64));
    studio.type("width", "32");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result").size(), QSize(32, 32));
  }
};

const Registered<ShortcutsTest> shortcuts_suite;

}  // namespace
}  // namespace overpaint

#include "shortcuts_test.moc"
