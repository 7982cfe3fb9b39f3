#include <QPainter>

#include "state/control_models.h"
#include "state/session.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

QRect staged_bounds(const Studio& studio) { return studio.find<Canvas>()->staged().bounds(); }

bool has_result_view(const Studio& studio) {
  return studio.find<ResultView>("result")->isVisible();
}

QColor shown_at(const Studio& studio, QPointF point) {
  auto* canvas = studio.find<Canvas>();
  return canvas->grab().toImage().pixelColor(canvas->to_view(point).toPoint());
}

class StagingTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void an_accepted_layer_holds_what_changed_and_remembers_its_settings() {
    const Studio studio;
    QVERIFY(studio.hurry());
    const QImage sketch = studio.picture("input");
    studio.type("prompt", "snowy hills, at night");
    QVERIFY(studio.use("ellipse_tool", {{150, 10}, {250, 90}}) && studio.act("generate"));
    QVERIFY(studio.find<QFrame>("staging")->isVisible() && !has_result_view(studio));
    QCOMPARE(studio.picture("input"), sketch);
    const QColor repainted = studio.picture("result").pixelColor(200, 50);
    QCOMPARE_LE(qAbs(shown_at(studio, {200.5, 50.5}).blue() - repainted.blue()), 6);

    QVERIFY(studio.act("accept_result"));
    QCOMPARE(studio.picture("input"), studio.picture("result"));
    QVERIFY(QRect(146, 6, 108, 88).contains(studio.layer().bounds()));
    QCOMPARE(qAlpha(studio.layer().pixels.copy({150, 10, 1, 1}).pixel(0, 0)), 0);
    QVERIFY(!studio.artwork().has_mask() && !studio.find<QFrame>("staging")->isVisible());

    const uint64_t seed = studio.result_settings().seed.value();
    studio.type("prompt", "something else");
    QVERIFY(studio.act("layer_settings"));
    VERIFY_CONTAINS(studio.settings(), "snowy hills, at night");
    VERIFY_CONTAINS(studio.settings(), QString::number(seed));
    QVERIFY(studio.act("undo") && studio.act("undo"));
    QCOMPARE(studio.picture("input"), sketch);
    QVERIFY(studio.artwork().has_mask());
  }

  void results_are_stepped_through_compared_and_discarded() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.type("count", "2");
    QVERIFY(studio.use("box_tool", {{64, 64}, {192, 192}}) && studio.act("generate"));
    auto* canvas = studio.find<Canvas>();
    const QImage second = canvas->staged().whole();
    QCOMPARE(staged_bounds(studio), QRect(64, 64, 128, 128));
    QCOMPARE(studio.result_settings().size, Size(256, 256));
    QVERIFY(studio.act("previous"));
    QVERIFY(canvas->staged().whole() != second);
    QVERIFY(studio.act("next"));
    QCOMPARE(canvas->staged().whole(), second);

    const QColor left = shown_at(studio, {90, 150});
    const QColor right = shown_at(studio, {170, 150});
    QVERIFY(studio.act("compare"));
    QVERIFY(shown_at(studio, {90, 150}) != left && shown_at(studio, {170, 150}) == right);
    studio.drag({{128, 150}, {70, 150}});
    QCOMPARE(shown_at(studio, {90, 150}), left);

    QVERIFY(studio.act("discard_result"));
    QVERIFY(canvas->staged().is_blank() && !studio.can_press("accept_result"));
    QCOMPARE(studio.results().size(), 2);
    auto* strip = studio.find<ThumbnailView>("filmstrip");
    QTest::mouseClick(strip->viewport(), Qt::LeftButton, {},
                      strip->visualRect(strip->currentIndex()).center());
    QVERIFY(studio.settle());
    QCOMPARE(canvas->staged().whole(), second);
  }

  void the_visible_layers_are_the_input() {
    const Studio studio;
    QVERIFY(studio.hurry() && studio.act("new_layer") &&
            studio.use("colour_tool", {{40, 40}, {200, 60}}));
    QVERIFY(studio.use("box_tool", {{16, 16}, {144, 112}}) && studio.act("generate"));
    QCOMPARE(
        read_image(studio.result_settings().image.value()).convertToFormat(QImage::Format_RGB32),
        studio.picture("input").copy(16, 16, 128, 96));
    QVERIFY(studio.window.windowTitle().contains('*'));
  }

  void a_box_beyond_the_edge_outpaints_and_an_empty_one_paints_the_prompt() {
    const Studio studio;
    QVERIFY(studio.hurry());
    const QImage sketch = studio.picture("input");
    QVERIFY(studio.use("box_tool", {{100, 0}, {-156, 256}}));
    QVERIFY(studio.act("generate") && studio.act("accept_result"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.artwork().frame, QRect(-156, 0, 412, 256));
    QVERIFY(is_opaque(studio.artwork().picture()));
    QCOMPARE(studio.picture("input").copy(156 + 24, 0, 232, 256), sketch.copy(24, 0, 232, 256));

    QVERIFY(studio.use("box_tool", {{0, 100}, {0, 400}}) && studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QVERIFY(!studio.result_settings().image);
    QCOMPARE(staged_bounds(studio), QRect(-156, 300, 256, 256));
  }

  void previews_appear_where_the_model_paints() {
    const QString path = folder_.filePath("large.png");
    QVERIFY(flat({1200, 900}, Qt::darkCyan).save(path));
    const Studio studio;
    QVERIFY(studio.settle() && studio.act_on_file("open", path) &&
            studio.use("rectangle_tool", {{800, 200}, {1000, 400}}));
    QVERIFY(studio.start_long_job());
    QVERIFY(!studio.find<Canvas>()->preview().isNull());
    QVERIFY(shown_at(studio, {900, 300}) != Qt::darkCyan);
    for (const QPointF beyond : {QPointF(740, 300), QPointF(900, 460)})
      QCOMPARE(shown_at(studio, beyond), Qt::darkCyan);
    QVERIFY(studio.act("cancel"));
    QVERIFY(studio.find<Canvas>()->preview().isNull());
  }

  void a_picture_from_text_starts_the_canvas() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures() && studio.act("new_text") && studio.act("generate"));
    QVERIFY(studio.act("accept_result"));
    QCOMPARE(studio.picture("input"), studio.picture("result"));
  }

  void live_mode_stages_after_each_stroke() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.press("live");
    auto* canvas = studio.find<Canvas>();
    QTRY_VERIFY_WITH_TIMEOUT(!canvas->staged().is_blank(), kPatience);
    const QImage first = canvas->staged().whole();
    studio.press("colour_tool");
    studio.drag({{40, 40}, {200, 60}});
    QVERIFY(canvas->staged().is_blank());
    QTRY_VERIFY_WITH_TIMEOUT(!canvas->staged().is_blank(), kPatience);
    QVERIFY(canvas->staged().whole() != first);
  }

  void side_by_side_is_a_choice_that_is_remembered() {
    {
      const Studio studio;
      QVERIFY(studio.hurry() && studio.act("generate") && studio.act("side_by_side"));
      QVERIFY(has_result_view(studio) && studio.find<Canvas>()->staged().is_blank());
      QVERIFY(studio.act("accept_result"));
      QCOMPARE(studio.picture("input"), studio.picture("result"));
    }
    const Studio studio;
    QVERIFY(studio.settle() && has_result_view(studio));
  }

  void an_enlarged_picture_is_shown_beside_the_canvas() {
    const Studio studio;
    QVERIFY(studio.hurry() && studio.use("crop_tool", {{40, 40}, {104, 104}}) &&
            studio.act("enlarge_picture"));
    studio.find<QDialog>()->accept();
    QVERIFY(studio.settle());
    QCOMPARE(studio.errors(), "");
    QVERIFY(studio.picture("result").width() > 64);
    QVERIFY(has_result_view(studio) && !studio.can_press("accept_result"));
    QVERIFY(studio.act("discard_result") && !has_result_view(studio));
  }

  void remove_paints_an_object_out() {
    const Studio studio;
    QVERIFY(studio.settle());
    // With some seeds the built-in model puts a cloud or a sun there.
    studio.type("seed", "1");
    const QColor sky = studio.colour_at(80, 40);
    studio.set_colour(Qt::green);
    QVERIFY(studio.use("colour_tool", {{80, 40}}) && studio.use("wand_tool", {{80, 40}}) &&
            studio.act("grow_mask"));
    QVERIFY(studio.act("remove_object") && studio.act("accept_result"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE_LE(levels_between(flat({1, 1}, studio.colour_at(80, 40)), flat({1, 1}, sky)), 25);
  }

  void an_object_is_selected_as_the_command_selects_it() {
    const Studio studio(own_engine());
    QVERIFY(studio.settle() && studio.use("object_tool", {{100, 100}}));
    QVERIFY(studio.find<QWidget>("download_segmenter")->isVisible());
    QVERIFY(studio.act("download_segmenter"));
    VERIFY_CONTAINS(studio.errors(), "facebook/sam-vit-base");

    const QString model = folder_.filePath("models/sam/model.safetensors");
    QCOMPARE(QProcess::execute(OVERPAINT_PYTHON, {"-B", QFINDTESTDATA("../reference/sam_models.py"),
                                                  QFileInfo(model).path()}),
             0);
    studio.find<Session>()->library.refresh({folder_.filePath("models").toStdString()});
    QTRY_VERIFY_WITH_TIMEOUT(segmenter_models(*studio.find<Session>()).front().installed,
                             kPatience);
    const QString file = folder_.filePath("mask.png");
    for (const auto& [flag, points] : {std::pair("--point=100,60", QList<QPointF>{{100, 60}}),
                                       {"--box=20,30,200,180", {{20, 30}, {200, 180}}}}) {
      const QString sketch = text_of((resource_folder() / "sketch.png").string());
      QCOMPARE(QProcess::execute(program("overpaint"),
                                 {"select", sketch, flag, "--model", model, "--output", file}),
               0);
      QVERIFY(studio.use("object_tool", points));
      QImage marks = studio.mask();
      marks.reinterpretAsFormat(QImage::Format_Grayscale8);
      QCOMPARE(levels_between(marks, QImage(file)), 0);
      QVERIFY(studio.artwork().has_mask());
    }
    QVERIFY(studio.hurry() && studio.act("generate"));
    QVERIFY(studio.result_settings().mask && !studio.find<Canvas>()->staged().is_blank());
  }

  void an_enlarged_outline_keeps_its_edge_sharp() {
    QImage outline = flat({64, 32}, Qt::black);
    QPainter(&outline).fillRect(32, 0, 32, 32, Qt::white);
    const QImage row = mask_of_outline(outline, {-100, 50, 640, 320}).copy({-100, 200, 640, 1});
    for (const auto& [x, level] : {std::pair(0, 0), {318, 0}, {321, 255}, {639, 255}})
      QCOMPARE(qAlpha(row.pixel(x, 0)), level);
  }
};

const Registered<StagingTest> staging_suite;

}  // namespace
}  // namespace overpaint

#include "staging_test.moc"
