#include <QCheckBox>
#include <QPainter>

#include "layers/brush_set.h"
#include "layers/masks.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// How many pixels of a column are more than half covered.
int width_at(const TiledImage& image, int x) {
  const QImage column = image.copy({x, 0, 1, 256});
  int count = 0;
  for (int y = 0; y < 256; ++y) count += qAlpha(column.pixel(0, y)) > 127 ? 1 : 0;
  return count;
}

QList<PenSample> pen_line(double y, double pressure, QPointF tilt = {}) {
  QList<PenSample> samples;
  for (int x = 20; x <= 236; x += 4) samples.append({QPointF(x, y), pressure, tilt});
  return samples;
}

int64_t paint_in(const TiledImage& image) {
  const QImage alpha = image.copy(image.bounds()).convertToFormat(QImage::Format_ARGB32);
  int64_t sum = 0;
  for (int at = 0; at < alpha.width() * alpha.height(); ++at)
    sum += qAlpha(alpha.pixel(at % alpha.width(), at / alpha.width()));
  return sum;
}

/// Drags the tool with the mouse or the pen, as the test's row says.
[[nodiscard]] bool use_either(const Studio& studio, const QString& tool,
                              const QList<QPointF>& points) {
  QFETCH(const bool, with_pen);
  if (!with_pen) return studio.use(tool, points);
  if (!studio.find<QAction>(tool)->isChecked()) studio.press(tool);
  QList<PenSample> samples;
  for (const QPointF point : points) samples.append({point});
  studio.drag_pen(samples);
  return studio.settle();
}

void add_devices() {
  QTest::addColumn<bool>("with_pen");
  QTest::newRow("mouse") << false;
  QTest::newRow("pen") << true;
}

class ToolsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void pressure_sets_the_width_and_the_pens_other_end_erases() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_layer"));
    studio.type("brush_softness", "0");
    for (const char* tool : {"mask_tool", "colour_tool"}) {
      studio.press(tool);
      const int id = tool == QString("mask_tool") ? Artwork::kMaskId : studio.artwork().current;
      studio.drag_pen({{{20, 100}, 0.25}, {{60, 100}, 0.25}, {{180, 100}, 1}, {{230, 100}, 1}});
      for (const auto& [x, width] : {std::pair(40, 10), {120, 26}, {210, 40}})
        QCOMPARE(width_at(studio.artwork().find(id)->pixels, x), width);
      studio.drag_pen({{{210, 50}}, {{210, 150}}}, QPointingDevice::PointerType::Eraser);
      QCOMPARE(width_at(studio.artwork().find(id)->pixels, 210), 0);
    }
  }

  void each_of_mypaints_brushes_follows_the_pen() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_layer"));
    studio.press("colour_tool");
    studio.type("brush_size", "16");
    studio.set_colour(Qt::red);
    const auto stroke = [&](double pressure, QPointF tilt = {}) {
      studio.drag_pen(pen_line(128, pressure, tilt));
      TiledImage pixels = studio.layer().pixels;
      studio.press("undo");
      return pixels;
    };
    for (const BrushKind& kind : brush_kinds()) {
      if (kind.title == "Blender") continue;
      studio.choose("brush_kind", kind.title);
      const TiledImage firm = stroke(0.9);
      QVERIFY2(firm.bounds().contains(QRect(60, 127, 130, 2)), kind.name);
      const QColor colour = firm.copy({128, 128, 1, 1}).pixelColor(0, 0);
      QVERIFY2(colour.red() > 2 * colour.blue(), kind.name);
      // The marker follows only the tilt.
      QVERIFY2(
          kind.title == "Marker" || qAbs(1.0 * paint_in(stroke(0.1)) / paint_in(firm) - 1) > 0.1,
          kind.name);
    }
    studio.choose("brush_kind", "Marker");
    QVERIFY(qAbs(width_at(stroke(1, {0.8, 0}), 128) - width_at(stroke(1, {0, 0.8}), 128)) > 4);
  }

  void the_blender_smears_what_is_there() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_blank"));
    studio.set_colour(Qt::blue);
    QVERIFY(studio.use("colour_tool", {{128, 0}, {128, 256}}));
    studio.choose("brush_kind", "Blender");
    studio.set_colour(Qt::red);
    studio.drag_pen(pen_line(128, 1));
    const QColor smeared = studio.colour_at(152, 128);
    QVERIFY(smeared.blue() > 250 && smeared.red() < 240);
  }

  void fill_picker_and_eraser_data() { add_devices(); }
  void fill_picker_and_eraser() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_blank"));
    studio.set_colour(Qt::red);
    studio.type("brush_size", "10");
    QVERIFY(use_either(studio, "colour_tool", {{-20, 128}, {280, 128}}) && studio.act("new_layer"));
    studio.set_colour(Qt::green);
    QVERIFY(use_either(studio, "fill_tool", {{50, 50}}));
    QCOMPARE(studio.colour_at(250, 3), Qt::green);
    QCOMPARE(studio.colour_at(250, 200), Qt::white);
    QVERIFY(use_either(studio, "picker_tool", {{50, 128}}) &&
            use_either(studio, "fill_tool", {{50, 200}}));
    QCOMPARE(studio.colour_at(250, 200), Qt::red);
    QVERIFY(use_either(studio, "paint_eraser_tool", {{50, 50}}));
    QCOMPARE(studio.colour_at(50, 50), Qt::white);
  }

  void shapes_and_the_wand_select_data() { add_devices(); }
  void shapes_and_the_wand_select() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_blank"));
    QVERIFY(use_either(studio, "rectangle_tool", {{120, 90}, {20, 30}}));
    QCOMPARE(studio.artwork().selection().bounds(), QRect(20, 30, 100, 60));
    QCOMPARE(paint_in(studio.artwork().selection()), 255 * 100 * 60);
    QVERIFY(use_either(studio, "ellipse_tool", {{100, 100}, {200, 160}}));
    QVERIFY(qAbs(paint_in(studio.artwork().selection()) / 255.0 / (M_PI * 50 * 30) - 1) < 0.01);
    QCOMPARE(studio.mark_at(30, 40), 0);
    QVERIFY(use_either(studio, "lasso_tool", {{10, 10}, {110, 10}, {10, 110}}));
    QVERIFY(qAbs(paint_in(studio.artwork().selection()) / 255 - 5000) < 20);

    studio.set_colour(Qt::black);
    QVERIFY(studio.act("fill_selection") && use_either(studio, "lasso_tool", {{200, 200}}));
    QVERIFY(!studio.artwork().has_mask());
    QVERIFY(use_either(studio, "wand_tool", {{20, 20}}));
    QVERIFY(qAbs(paint_in(studio.artwork().selection()) / 255 - 5000) < 100);
  }

  void selections_add_subtract_grow_and_feather() {
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.use("rectangle_tool", {{40, 40}, {100, 100}}));
    QVERIFY(studio.use("rectangle_tool", {{150, 150}, {200, 200}}, Qt::ShiftModifier));
    QCOMPARE(studio.artwork().selection().bounds(), QRect(40, 40, 160, 160));
    QVERIFY(studio.use("rectangle_tool", {{140, 140}, {220, 220}}, Qt::ControlModifier));
    studio.choose("selection_mode", "Subtract from it");
    QVERIFY(studio.use("rectangle_tool", {{80, 0}, {120, 120}}));
    QCOMPARE(studio.artwork().selection().bounds(), QRect(40, 40, 40, 60));

    QVERIFY(studio.act("grow_mask"));
    QCOMPARE(studio.artwork().selection().bounds(), QRect(32, 32, 56, 76));
    QCOMPARE(studio.mark_at(35, 35), 255);
    QCOMPARE(studio.mark_at(34, 34), 0);
    QVERIFY(studio.act("shrink_mask"));
    QCOMPARE(paint_in(studio.artwork().selection()), 255 * 40 * 60);
    QVERIFY(studio.act("feather_mask"));
    QCOMPARE(studio.mark_at(40, 70), 255);
    QVERIFY(studio.mark_at(36, 70) > 30 && studio.mark_at(36, 70) < 200);
    QCOMPARE(studio.mark_at(30, 70), 0);
  }

  void quick_selections_all_count() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.press("rectangle_tool");
    for (const double left : {0, 50, 100})
      studio.drag({{left, 0}, {left + 20, 20}}, "input", Qt::ShiftModifier);
    QVERIFY(studio.settle());
    QCOMPARE(paint_in(studio.artwork().selection()), 255 * 3 * 400);
  }

  void the_selection_confines_erases_and_copies() {
    const Studio studio;
    QVERIFY(studio.settle());
    const QImage sketch = studio.picture("input");
    QVERIFY(studio.use("rectangle_tool", {{40, 40}, {100, 100}}) && studio.act("new_layer"));
    studio.find<QCheckBox>("inside_mask")->setChecked(true);
    QVERIFY(studio.use("colour_tool", {{0, 70}, {256, 70}}));
    QCOMPARE(studio.layer().bounds(), QRect(40, 50, 60, 40));
    QVERIFY(studio.act("erase_selection"));
    QVERIFY(studio.layer().pixels.is_blank());
    QVERIFY(studio.act("copy_to_layer"));
    QCOMPARE(flattened(studio.layer().pixels.copy(studio.layer().bounds())),
             sketch.copy(40, 40, 60, 60));
  }

  void transparency_or_a_file_becomes_the_mask() {
    QImage holed = flat({64, 32}, Qt::red).convertToFormat(QImage::Format_ARGB32);
    for (int at = 0; at < 64; ++at) holed.setPixel(8 + at % 8, 4 + at / 8, 0);
    QImage marks = flat({128, 64}, Qt::black);
    QPainter(&marks).fillRect(64, 0, 64, 64, Qt::white);
    QVERIFY(holed.save(folder_.filePath("holed.png")) && marks.save(folder_.filePath("marks.png")));
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("mask_transparency"));
    VERIFY_CONTAINS(studio.errors(), "no transparent part");
    QVERIFY(studio.act_on_file("open", folder_.filePath("holed.png")) &&
            studio.act("mask_transparency"));
    QCOMPARE(studio.artwork().selection().bounds(), QRect(8, 4, 8, 8));
    QVERIFY(studio.act_on_file("mask_from_file", folder_.filePath("marks.png")));
    QCOMPARE(studio.mark_at(10, 10), 0);
    QCOMPARE(studio.mark_at(50, 10), 255);
  }

  void a_layer_is_moved_scaled_and_rotated_data() { add_devices(); }
  void a_layer_is_moved_scaled_and_rotated() {
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.use("rectangle_tool", {{40, 100}, {120, 140}}) && studio.act("copy_to_layer"));
    const QImage part = studio.layer().pixels.copy({40, 100, 80, 40});
    QVERIFY(use_either(studio, "move_tool", {{60, 120}, {-10, 125}, {10, 130}}));
    QCOMPARE(studio.layer().bounds(), QRect(-10, 110, 80, 40));
    QCOMPARE(studio.layer().pixels.copy(studio.layer().bounds()), part);

    QVERIFY(use_either(studio, "move_tool", {{70, 150}, {10, 120}}));
    QCOMPARE(studio.layer().bounds().size(), QSize(20, 10));
    // Scaling back starts from the first pixels again, and so loses nothing.
    QVERIFY(use_either(studio, "move_tool", {{10, 120}, {70, 150}}));
    QCOMPARE_LE(levels_between(studio.layer().pixels.copy({-10, 110, 80, 40}), part), 1);

    const double knob = 110 - 26 / studio.find<Canvas>()->scale();
    QVERIFY(use_either(studio, "move_tool", {{30, knob}, {130, 130}}));
    QCOMPARE_LE(levels_between(studio.layer().pixels.copy({10, 90, 40, 80}),
                               part.transformed(QTransform().rotate(90))),
                2);
    for (int step = 0; step < 3; ++step) QVERIFY(studio.act("undo"));
    QCOMPARE(studio.layer().pixels.copy({-10, 110, 80, 40}), part);
  }

  void handles_crop_and_extend_data() { add_devices(); }
  void handles_crop_and_extend() {
    const Studio studio;
    QVERIFY(studio.settle());
    const QImage sketch = studio.picture("input");
    QVERIFY(use_either(studio, "crop_tool", {{256, 256}, {200, 180}}));
    QCOMPARE(studio.picture("input"), sketch.copy(0, 0, 200, 180));
    QVERIFY(!studio.artwork().has_mask());
    QVERIFY(use_either(studio, "crop_tool", {{0, 90}, {-56, 70}}));
    QCOMPARE(studio.artwork().frame, QRect(-56, 0, 256, 180));
    QCOMPARE(studio.colour_at(-30, 50), sketch.pixelColor(0, 50));
    QCOMPARE(studio.mark_at(-30, 50), 255);
    QCOMPARE(studio.mark_at(30, 50), 0);
  }

  void the_box_is_drawn_moved_and_resized_data() { add_devices(); }
  void the_box_is_drawn_moved_and_resized() {
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(use_either(studio, "box_tool", {{30, 40}, {128, 106}}));
    QCOMPARE(studio.artwork().box, QRect(30, 40, 96, 64));
    QVERIFY(use_either(studio, "box_tool", {{60, 60}, {260, 50}}));
    QCOMPARE(studio.artwork().box, QRect(230, 30, 96, 64));
    QVERIFY(use_either(studio, "box_tool", {{230, 62}, {200, 62}}));
    QCOMPARE(studio.artwork().box, QRect(198, 30, 128, 64));
    QVERIFY(studio.act("clear_box"));
    QVERIFY(!studio.artwork().box);
  }
};

const Registered<ToolsTest> tools_suite;

}  // namespace
}  // namespace overpaint

#include "tools_test.moc"
