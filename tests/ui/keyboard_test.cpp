#include "ui/studio.h"

namespace overpaint {
namespace {

/// Sends keys to the window, as a keyboard would, and never names the widget that gets them.
class Keyboard {
 public:
  explicit Keyboard(const Studio& studio) : studio_(studio) {
    if (!studio.settle() || !studio.focus(studio.find<QAbstractButton>("page_paint")))
      qFatal("The window has no focus.");
  }

  [[nodiscard]] bool press(const QKeySequence& keys) const {
    QTest::keySequence(QApplication::focusWindow(), keys);
    return studio_.settle();
  }

  /// Presses Tab until the control has the focus.
  [[nodiscard]] bool go_to(const QString& name) const {
    for (int presses = 0; presses < 300; ++presses) {
      if (QApplication::focusWidget() && QApplication::focusWidget()->objectName() == name)
        return true;
      QTest::keyClick(QApplication::focusWindow(), Qt::Key_Tab);
    }
    return false;
  }

  [[nodiscard]] bool activate(const QString& button) const {
    return go_to(button) && press(Qt::Key_Space);
  }

  [[nodiscard]] bool type(const QString& field, const QString& text) const {
    if (!go_to(field) || !press(QKeySequence::SelectAll)) return false;
    QTest::keyClicks(QApplication::focusWidget(), text);
    return press(Qt::Key_Tab);
  }

  [[nodiscard]] bool ask_for_small_pictures() const {
    return type("steps", "4") && type("width", "64") && type("height", "64");
  }

 private:
  const Studio& studio_;
};

class KeyboardTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void a_picture_is_painted_and_found_in_the_gallery() {
    const Studio studio;
    const Keyboard keys(studio);
    QVERIFY(keys.ask_for_small_pictures() && keys.type("prompt", "snowy hills") &&
            keys.activate("generate"));
    QVERIFY(keys.type("prompt", "desert") && keys.press({"Ctrl+Return"}) &&
            keys.activate("accept_result"));
    QCOMPARE(studio.artwork().layers.size(), 2);

    QVERIFY(keys.press({"Ctrl+2"}) && keys.type("gallery_search", "snowy"));
    QTRY_COMPARE(studio.results("gallery"), QList<qint64>{1});
    QVERIFY(studio.settle() && keys.go_to("gallery") && keys.press({"Ctrl+D"}) &&
            keys.press({"F3"}));
    QVERIFY(studio.find<Session>()->gallery.find(1)->starred);
    VERIFY_CONTAINS(studio.text("viewer_caption_1"), "snowy hills");
  }

  void a_batch_is_queued_and_resumed() {
    const Studio studio;
    const Keyboard keys(studio);
    QVERIFY(keys.ask_for_small_pictures() && keys.press({"Ctrl+3"}) && keys.go_to("axis_1") &&
            keys.press(Qt::Key_Down));
    QTRY_COMPARE(studio.text("batch_count"), "4 pictures");
    studio.find<Session>()->runner->hold(true);
    QVERIFY(keys.activate("queue_batch") && keys.press({"Ctrl+5"}));
    QTRY_VERIFY(studio.can_press("pause_all"));
    QVERIFY(keys.activate("pause_all"));
    QCOMPARE(studio.column("queue", Queue::State), "Paused");
    studio.find<Session>()->runner->hold(false);
    QVERIFY(keys.activate("resume_all") && studio.finish_queue());
    QVERIFY(keys.press({"Ctrl+3"}) && keys.go_to("batch_grid") && keys.press(Qt::Key_Right) &&
            keys.activate("batch_send"));
    QCOMPARE(studio.picture("input").size(), QSize(64, 64));
  }

  void a_model_is_chosen_loaded_and_compiled() {
    const Studio studio(own_engine());
    const Keyboard keys(studio);
    QVERIFY(keys.press({"Ctrl+6"}) && keys.go_to("library") && keys.press(Qt::Key_Down) &&
            keys.activate("use"));
    QVERIFY(keys.activate("load_unet"));
    QTRY_COMPARE(studio.text("state_unet"), "In main memory");
    QVERIFY(keys.press({"Ctrl+7"}) && keys.type("graph_size", "64x64") && keys.activate("compile"));
    QTRY_COMPARE(studio.column("graphs", 0), "VAE decoder|VAE encoder|UNet");
  }

  void captions_are_encoded() {
    const Studio studio;
    const Keyboard keys(studio);
    QVERIFY(keys.press({"Ctrl+4"}) &&
            keys.type("embed_input", text_of((resource_folder() / "presets/samples").string())));
    QVERIFY(keys.type("embed_output", QDir::home().filePath("out")) &&
            keys.activate("start_embedding") && studio.finish_queue());
    QCOMPARE(QDir(QDir::home().filePath("out")).entryList({"*.npy"}).size(), 2);
  }

  void an_adapter_is_trained() {
    const Studio studio;
    const Keyboard keys(studio);
    QVERIFY(keys.press({"Ctrl+8"}) && keys.activate("train_sample") &&
            keys.type("train_train-steps", "2"));
    QVERIFY(keys.activate("train_fold") && keys.type("train_size", "32x32") &&
            keys.activate("start_training") && studio.finish_queue());
    VERIFY_CONTAINS(studio.text("train_status"), "Done");
  }

  void a_setting_is_changed() {
    const Studio studio(own_engine());
    const Keyboard keys(studio);
    QVERIFY(keys.press({"Ctrl+9"}) && keys.type("usual_threads", "1"));
    QCOMPARE(studio.preferences.engine_settings().threads, 1);
  }
};

const Registered<KeyboardTest> keyboard_suite;

}  // namespace
}  // namespace overpaint

#include "keyboard_test.moc"
