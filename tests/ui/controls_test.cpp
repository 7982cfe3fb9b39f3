#include <QAbstractSlider>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QMenu>
#include <QMenuBar>
#include <QScrollBar>
#include <QSplitter>
#include <QTextBrowser>

#include "settings/settings.h"
#include "ui/studio.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

/// True for a control that the user operates, and false for its internal parts.
bool is_control(const QWidget* widget) {
  const QWidget* parent = widget->parentWidget();
  const auto is_field = [](const QWidget* each) {
    return each->inherits("QLineEdit") || each->inherits("QComboBox") ||
           each->inherits("QAbstractSpinBox");
  };
  if (is_field(parent) || parent->inherits("QAbstractItemView") || parent->inherits("QTabBar") ||
      parent->inherits("QMenuBar"))
    return false;
  return is_field(widget) || widget->inherits("QAbstractButton") || widget->inherits("QSlider") ||
         widget->inherits("QPlainTextEdit");
}

class ControlsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void every_setting_of_generate_has_a_control() {
    const Studio studio;
    for (const Setting& setting : all_settings()) {
      if (setting.holds<PictureFile>() || setting.name == "idle-unload" ||
          setting.scope == Scope::Job)
        continue;
      QVERIFY2(studio.find<Controls>()->findChild<QWidget*>(QString::fromUtf8(setting.name)),
               std::string(setting.name).c_str());
    }
  }

  void every_control_has_a_tooltip_and_a_name() {
    const Studio studio;
    QVERIFY(studio.settle());
    for (QWidget* widget : studio.window.findChildren<QWidget*>()) {
      if (!is_control(widget)) continue;
      const QByteArray label =
          widget->objectName().toUtf8() + " " + widget->metaObject()->className();
      QVERIFY2(!widget->toolTip().isEmpty(), label);
      QVERIFY2(
          !widget->accessibleName().isEmpty() || !widget->property("text").toString().isEmpty(),
          label);
      QVERIFY2(widget->focusPolicy() & Qt::TabFocus, label);
    }
  }

  void every_action_has_a_menu_entry_and_a_shortcut_of_its_own() {
    const Studio studio;
    QList<QAction*> listed;
    for (const QAction* menu : studio.window.menuBar()->actions())
      listed += menu->menu()->actions();
    QSet<QKeySequence> taken{QKeySequence()};
    for (QAction* action : studio.window.findChildren<QAction*>()) {
      if (action->objectName().isEmpty() || action->objectName().startsWith("_q_") ||
          qobject_cast<QMenu*>(action->parent()))
        continue;
      QVERIFY2(listed.contains(action) && !taken.contains(action->shortcut()),
               qPrintable(action->objectName()));
      taken.insert(action->shortcut());
    }
    QVERIFY(taken.size() > 40);
  }

  void the_steps_that_run_and_their_time_are_foretold() {
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(studio.text("forecast"), "15 of 20 steps");
    studio.type("steps", "15");
    studio.type("strength", "0.05");
    VERIFY_CONTAINS(studio.text("forecast"), "No step would run");
    studio.choose("profile", "A1111");
    VERIFY_CONTAINS(studio.text("forecast"), "1 of 15 steps");
    QVERIFY(studio.act("generate"));
    VERIFY_CONTAINS(studio.text("forecast"), "1 of 15 steps, about ");
    VERIFY_CONTAINS(studio.find<QWidget>("timing")->accessibleDescription(),
                    QRegularExpression("Denoise: [0-9.]+ s, [0-9]+ MB"));
  }

  void the_prompt_is_counted_and_its_reading_shown() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.type("prompt", "<b>red</b> (lake:1.5) BREAK [a|b] <lora:ink:0.5>");
    QTRY_VERIFY(studio.text("tokens").endsWith("of 150 tokens"));
    const QString reading = studio.find<QTextBrowser>("reading")->toPlainText();
    for (const char* part : {"<b>red</b>", "lake×1.5", "LoRA: ink×0.5"})
      VERIFY_CONTAINS(reading, part);
    studio.type("prompt", "hello world");
    QTRY_COMPARE(studio.text("tokens"), "2 of 75 tokens");
  }

  void a_seed_is_random_locked_or_reused() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QSet<uint64_t> seeds;
    for (const char* button : {"generate", "generate", "lock_seed", "generate", "new_seed",
                               "generate", "lock_seed", "reuse_seed", "generate"}) {
      QVERIFY(studio.act(button));
      seeds.insert(studio.result_settings().seed.value());
    }
    QCOMPARE(seeds.size(), 3);
    QCOMPARE(studio.results().size(), 3);
  }

  void a_shape_keeps_the_models_area_and_its_ratio() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.choose("size", "16:9");
    VERIFY_CONTAINS(studio.settings(), "344x192");
    studio.type("width", "128\n");
    studio.choose("fit", "Pad");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result").size(), QSize(128, 72));
    VERIFY_CONTAINS(studio.notices(), "padded");
  }

  void a_decimal_comma_changes_nothing() {
    QList<QImage> results;
    for (const QLocale& locale : {QLocale(QLocale::German), QLocale::c()}) {
      forget_everything();
      QLocale::setDefault(locale);
      const Studio studio;
      QVERIFY(studio.hurry_with_small_pictures());
      studio.type("prompt", "(lake:1.5)");
      studio.type("guidance", locale.toString(10.5));
      studio.type("seed", "9007199254740993");
      QVERIFY(studio.act("generate"));
      studio.type("guidance", "2");
      QVERIFY(studio.act("recipe"));
      VERIFY_CONTAINS(studio.settings(), R"("guidance":10.5)");
      VERIFY_CONTAINS(studio.settings(), R"("seed":"9007199254740993")");
      results.append(
          QImage::fromData(QByteArrayView(*studio.find<ResultView>("result")->result()->png)));
    }
    QCOMPARE(results[0], results[1]);
    QCOMPARE(results[0].text("parameters"), results[1].text("parameters"));
  }

  void settings_reach_the_engine_and_the_gallery() {
    const Studio studio(own_engine());
    QVERIFY(studio.hurry_with_small_pictures());
    studio.show_page("settings");
    studio.choose("usual_dtype", "fp32");
    studio.type("usual_memory-limit", "lots\n");
    VERIFY_CONTAINS(studio.text("usual_memory-limit_problem"), "such as 6GB");
    studio.type("usual_memory-limit", "3 GB\n");
    QCOMPARE(studio.find<QWidget>("memory_limit")->property("value"), 3);
    QVERIFY(studio.act_on_file("choose_gallery", folder_.path()));
    const qint64 first = studio.window.engine().process_id();
    studio.type("engine_command", "env A=1 \"" + program("overpaint") + "\" engine\n");
    QVERIFY(studio.settle());
    QVERIFY(studio.window.engine().process_id() != first);
    QCOMPARE(studio.window.engine().command().front(), "env");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.result_settings().dtype, "fp32");
    QVERIFY(QDir(folder_.path()).exists("inputs"));
  }

  void the_theme_and_the_layout_are_remembered() {
    {
      Studio studio;
      QVERIFY(studio.settle());
      QVERIFY(studio.window.minimumSizeHint().width() < 1366 &&
              studio.window.minimumSizeHint().height() < 700);
      studio.press("sampling_fold");
      studio.find<QAction>("theme")->trigger();
      QVERIFY(studio.find<Canvas>()->palette().base().color().lightness() > 200);
      studio.find<QAction>("theme")->trigger();
      QVERIFY(studio.find<Canvas>()->palette().base().color().lightness() < 50);
      studio.press("light");
      auto* splitter = studio.find<QSplitter>("paint_split");
      splitter->setSizes({1, 0});
      Q_EMIT splitter->splitterMoved(0, 1);
      studio.window.close();
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.preferences.is_light());
    QVERIFY(studio.find<QWidget>("sampler")->isVisible());
    QCOMPARE(studio.find<QSplitter>("paint_split")->sizes().back(), 0);
    qApp->setStyleSheet("");
  }
};

const Registered<ControlsTest> controls_suite;

}  // namespace
}  // namespace overpaint

#include "controls_test.moc"
