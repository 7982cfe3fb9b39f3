#include <QTextBrowser>
#include <QTranslator>
#include <cmath>

#include "ui/studio.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

/// WCAG's contrast ratio.
double contrast_between(const QColor& first, const QColor& second) {
  const auto luminance = [](const QColor& colour) {
    const auto linear = [](double level) {
      return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
    };
    return 0.2126 * linear(colour.redF()) + 0.7152 * linear(colour.greenF()) +
           0.0722 * linear(colour.blueF()) + 0.05;
  };
  return std::max(luminance(first) / luminance(second), luminance(second) / luminance(first));
}

/// Marks each text that it is asked for.
class MarkingTranslator : public QTranslator {
 public:
  bool isEmpty() const override { return false; }
  QString translate(const char* context, const char* text, const char*, int) const override {
    return QByteArray(context).startsWith('Q') && QByteArray(context) != "QObject"
               ? QString()
               : "§" + QString(text);
  }
};

QList<QWidget*> pages_of(const Studio& studio) {
  QList<QWidget*> pages;
  const auto* stack = studio.find<QStackedWidget>("pages");
  for (int index = 0; index < stack->count(); ++index) pages.append(stack->widget(index));
  return pages;
}

class WindowTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void text_has_enough_contrast_in_both_themes() {
    QVERIFY(contrast_between(Qt::white, kAccent) >= 4.5);
    for (const bool is_light : {false, true}) {
      const ThemeColours& theme = theme_colours(is_light);
      for (const QColor& text : {theme.text, theme.muted, theme.invalid}) {
        for (const QColor& ground :
             {theme.window, theme.button, theme.hover, theme.base, theme.alternate, theme.offer,
              theme.success, theme.notice, theme.error})
          QVERIFY2(contrast_between(text, ground) >= 4.5,
                   qPrintable(text.name() + " on " + ground.name()));
      }
    }
  }

  void each_page_keeps_its_key_and_says_what_it_is_for() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.focus(studio.find<Canvas>()));
    QStringList shown;
    QSet<QString> purposes;
    for (char digit = '1'; digit <= '9'; ++digit) {
      QTest::keyClick(studio.window.windowHandle(), digit, Qt::ControlModifier);
      shown.append(
          QString(studio.find<QStackedWidget>("pages")->currentWidget()->metaObject()->className())
              .section("::", -1)
              .chopped(4));
      purposes.insert(studio.text("page_purpose"));
      QVERIFY(studio.act("manual"));
      QVERIFY(studio.find<QTextBrowser>("manual_text")->toPlainText().size() > 1000);
      delete studio.find<QTextBrowser>("manual_text")->window();
      QVERIFY(studio.focus(studio.find<QWidget>("activity_job")));
    }
    QCOMPARE(shown.join(' '),
             "Paint Gallery Batch Embeddings Queue Models Graphs Training Settings");
    QCOMPARE(purposes.size(), 9);
    QApplication::setApplicationVersion(OVERPAINT_VERSION);
    QVERIFY(studio.act("about"));
    VERIFY_CONTAINS(studio.question(), OVERPAINT_VERSION);
  }

  void every_page_shows_the_running_job_and_the_memory() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.start_long_job());
    studio.show_page("settings");
    const auto* job = studio.find<QAbstractButton>("activity_job");
    QTRY_VERIFY(job->isVisible() && job->text().startsWith("Step "));
    VERIFY_CONTAINS(studio.find<QAbstractButton>("activity_memory")->text(),
                    QRegularExpression("[0-9] [MG]B of [0-9.]+ GB"));
    QVERIFY(studio.act("cancel"));
    QTRY_COMPARE(job->text(), "Nothing is running");
  }

  void a_notice_floats_and_moves_nothing() {
    const Studio studio;
    QVERIFY(studio.settle());
    const auto* canvas = studio.find<Canvas>();
    const auto place = [&](const QWidget* widget) {
      return QRect(widget->mapTo(&studio.window, QPoint()), widget->size());
    };
    const QRect before = place(canvas);
    for (const char* name : {"errors", "notices", "window_errors", "news"}) {
      auto* banner = studio.find<Banner>(name);
      banner->say(QString("Something has happened. ").repeated(8));
      QVERIFY(studio.settle());
      QCOMPARE(place(canvas), before);
      QVERIFY(banner->isVisible() && studio.window.rect().contains(place(banner)));
      QVERIFY(banner->isAncestorOf(studio.window.childAt(place(banner).center())));
    }
    QCOMPARE(studio.find<Banner>("news")->property("tone"), "success");
  }

  void recent_files_are_listed_newest_first() {
    for (const QString name : {"a&b.png", "c.png", "a&b.png"}) {
      const Studio studio;
      QVERIFY(flat({8, static_cast<int>(name.size())}, Qt::red).save(QDir::home().filePath(name)));
      QVERIFY(studio.settle() && studio.act_on_file("open", QDir::home().filePath(name)));
    }
    const Studio studio;
    QCOMPARE(studio.preferences.recent_files(),
             QStringList({QDir::home().filePath("a&b.png"), QDir::home().filePath("c.png")}));
    Studio::pick(*studio.find<QMenu>("recent_menu"), "c.png");
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input").size(), QSize(8, 5));
  }

  void every_control_has_a_name_and_a_place_in_the_tab_order() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures() && studio.act("generate"));
    for (QAbstractButton* fold :
         studio.window.findChildren<QAbstractButton*>(QRegularExpression("_fold$")))
      fold->setChecked(true);
    for (QWidget* page : pages_of(studio)) {
      studio.find<QStackedWidget>("pages")->setCurrentWidget(page);
      auto* first = studio.find<QAbstractButton>("page_paint");
      QVERIFY(studio.settle() && studio.focus(first));
      QSet<const QWidget*> reached;
      for (int press = 0; press < 400 && !reached.contains(first); ++press) {
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
        reached.insert(QApplication::focusWidget());
      }
      QVERIFY2(reached.contains(first),
               qPrintable("Tab is caught in " + QApplication::focusWidget()->objectName()));
      for (const QWidget* control : page->findChildren<QWidget*>()) {
        if (!control->isVisible() || !control->isEnabled() || control->focusProxy() ||
            (control->focusPolicy() & Qt::TabFocus) == 0)
          continue;
        const QByteArray label =
            control->accessibleName().toUtf8() + ' ' + control->metaObject()->className();
        QVERIFY2(reached.contains(control), label);
        QVERIFY2(
            !control->accessibleName().isEmpty() || !control->property("text").toString().isEmpty(),
            label);
      }
    }
  }

  void every_label_and_menu_entry_can_be_translated() {
    MarkingTranslator translator;
    QApplication::installTranslator(&translator);
    const Studio studio;
    QStringList missed;
    const auto check = [&](const QString& text) {
      if (text.contains(QRegularExpression("[a-z]{3}")) && !text.contains(u'§'))
        missed.append(text);
    };
    for (const QWidget* widget : studio.window.findChildren<QWidget*>()) {
      if (widget->inherits("QLabel") || widget->inherits("QAbstractButton"))
        check(widget->property("text").toString());
      check(widget->toolTip());
    }
    for (const QAction* action : studio.window.findChildren<QAction*>()) check(action->text());
    missed.removeDuplicates();
    QCOMPARE(missed.join('|'), "");
  }
};

const Registered<WindowTest> window_suite;

}  // namespace
}  // namespace overpaint

#include "window_test.moc"
