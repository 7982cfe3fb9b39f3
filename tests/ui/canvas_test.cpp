#include <QColorDialog>
#include <QPainter>

#include "media/picture.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

class CanvasTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void tiles_give_back_the_picture_and_its_reductions() {
    QImage picture = flat({601, 259}, Qt::black);
    for (int at = 0; at < 601 * 259; ++at)
      picture.setPixel(at % 601, at / 601, qRgb(at % 601 / 4, at / 601 / 2, at % 2 * 200));
    picture.convertTo(QImage::Format_ARGB32_Premultiplied);
    const TiledImage tiled(picture);
    QCOMPARE(tiled.whole(), picture);
    QCOMPARE(tiled.copy({250, 250, 20, 9}), picture.copy(250, 250, 20, 9));
    QCOMPARE(tiled.copy({100, 30, 1, 1}, 2).pixel(0, 0), qRgb(100, 61, 100));
    QCOMPARE(QImage::fromData(QByteArrayView(*png_of(tiled.whole()))), flattened(picture));
    QCOMPARE(TiledImage(picture, {-300, -7}).copy({-50, 243, 20, 9}),
             picture.copy(250, 250, 20, 9));
  }

  void a_drawing_with_an_erased_part_masks_that_part() {
    QImage drawing = flat({32, 32}, Qt::red);
    QPainter(&drawing).fillRect(16, 0, 16, 32, Qt::yellow);
    QImage erased = drawing.convertToFormat(QImage::Format_ARGB32);
    for (int at = 0; at < 64; ++at) erased.setPixel(12 + at % 8, 12 + at / 8, 0);
    const auto file = [](const QImage& image) {
      return PictureFile{"a.png", make_blob(encode_png(image))};
    };
    const QImage mask = Artwork::read(file(drawing), file(erased)).mask.pixels.whole();
    QCOMPARE(qAlpha(mask.pixel(15, 15)), 255);
    QCOMPARE(qAlpha(mask.pixel(2, 2)), 0);
  }

  void the_view_zooms_about_the_pointer_pans_and_fits() {
    const Studio studio;
    QVERIFY(studio.settle());
    auto* canvas = studio.find<Canvas>();
    const double fitted = canvas->zoom();
    const QPointF place = canvas->to_view({60, 200});
    QWheelEvent wheel(place, {}, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(canvas, &wheel);
    QCOMPARE(canvas->zoom(), fitted * 1.44);
    QVERIFY((canvas->to_view({60, 200}) - place).manhattanLength() <= 1);

    QVERIFY(studio.act("actual_size"));
    VERIFY_CONTAINS(studio.text("input_caption"), "100%");
    const QPointF corner = canvas->to_view({0, 0});
    QCOMPARE(canvas->grab(QRect(corner.toPoint(), QSize(256, 256)))
                 .toImage()
                 .convertToFormat(QImage::Format_RGB32),
             studio.picture("input"));
    studio.drag({{10, 10}, {40, 10}});
    QCOMPARE(canvas->to_view({0, 0}), corner + QPointF(30, 0));
    QVERIFY(studio.act("fit"));
    QCOMPARE(canvas->zoom(), fitted);
  }

  void a_stroke_is_one_step_and_keeps_its_softness() {
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(!studio.can_press("undo"));
    studio.press("mask_tool");
    studio.type("brush_size", "40");
    studio.type("brush_softness", "50");
    studio.drag({{50, 100}, {200, 100}, {50, 100}, {200, 100}});
    QCOMPARE(studio.mark_at(120, 105), 255);
    QVERIFY(qAbs(studio.mark_at(120, 115) - 128) < 20);
    QCOMPARE(studio.mark_at(120, 121), 0);
    const QImage marked = studio.mask();

    studio.press("eraser_tool");
    studio.drag({{120, 100}});
    QCOMPARE(studio.mark_at(120, 100), 0);
    studio.drag({{-90, -90}});
    studio.press("undo");
    QCOMPARE(studio.mask(), marked);
    studio.press("undo");
    QVERIFY(!studio.can_press("undo"));
    QVERIFY(!studio.can_press("clear_mask"));
    studio.press("redo");
    QCOMPARE(studio.mask(), marked);

    QVERIFY(studio.act("invert_mask"));
    QCOMPARE(studio.mark_at(120, 115), 255 - qAlpha(marked.pixel(120, 115)));
    QVERIFY(!studio.can_press("redo"));
    studio.press("clear_mask");
    QCOMPARE(studio.mark_at(5, 5), 0);
    studio.press("undo");
    QCOMPARE(studio.mark_at(5, 5), 255);
  }

  void the_keyboard_paints_a_chosen_colour_on_a_blank_canvas() {
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act("new_blank"));
    QCOMPARE(studio.picture("input"), flat({256, 256}, Qt::white));
    studio.press("colour");
    studio.find<QColorDialog>()->setCurrentColor(Qt::red);
    studio.find<QColorDialog>()->accept();
    for (int count = 0; count < 5; ++count)
      QTest::keyPress(studio.find<Canvas>(), Qt::Key_Right, Qt::ShiftModifier);
    QTest::keyRelease(studio.find<Canvas>(), Qt::Key_Shift);
    QCOMPARE(studio.picture("input").pixelColor(140, 128), Qt::red);
    studio.press("undo");
    QCOMPARE(studio.picture("input"), flat({256, 256}, Qt::white));
  }

  void cropping_keeps_the_mask_in_place() {
    const Studio studio;
    QVERIFY(studio.settle());
    const QImage sketch = studio.picture("input");
    studio.press("mask_tool");
    studio.drag({{100, 100}});
    const QImage mask = studio.mask();
    studio.press("crop_tool");
    studio.drag({{300, 180}, {40, 30}});
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input"), sketch.copy(40, 30, 216, 150));
    QCOMPARE(studio.mask(), mask.copy(40, 30, 216, 150));
    studio.press("undo");
    QCOMPARE(studio.picture("input"), sketch);
  }

  void an_extended_canvas_is_outpainted() {
    const Studio studio;
    QVERIFY(studio.hurry());
    const QImage sketch = studio.picture("input");
    studio.press("reframe");
    studio.type("frame_left", "64");
    studio.type("frame_bottom", "-56");
    QVERIFY(studio.act("frame_ok"));
    QCOMPARE(studio.picture("input").size(), QSize(320, 200));
    QCOMPARE(studio.mark_at(-1, 9), 255);
    QCOMPARE(studio.mark_at(20, 9), 0);
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result").copy(88, 0, 232, 200), sketch.copy(24, 0, 232, 200));
    QVERIFY(studio.picture("result").copy(0, 0, 64, 200) !=
            studio.picture("input").copy(0, 0, 64, 200));
  }

  void a_photograph_is_retouched_where_it_is_masked() {
    const QString path = folder_.filePath("photograph.jpg");
    const QSize size = runs_all_tests() ? QSize(6000, 4000) : QSize(1500, 1000);
    const QPoint middle(size.width() / 2, size.height() / 2);
    QVERIFY(flat(size, Qt::darkCyan).save(path));
    const Studio studio;
    QVERIFY(studio.hurry());
    QVERIFY(studio.act_on_file("open", path));
    studio.press("mask_tool");
    studio.type("brush_size", "200");
    studio.drag({middle, middle + QPoint(200, 0)});
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.result_settings().mask_area, "masked");
    QImage result = studio.picture("result");
    QVERIFY(result != studio.picture("input"));
    const QRect masked(middle - QPoint(110, 110), QSize(420, 220));
    QPainter(&result).drawImage(masked.topLeft(), studio.picture("input"), masked);
    QVERIFY(result == studio.picture("input"));
  }
};

const Registered<CanvasTest> canvas_suite;

}  // namespace
}  // namespace overpaint

#include "canvas_test.moc"
