#include <QPainter>
#include <QSlider>
#include <QTreeWidget>

#include "state/document/layer_edits.h"
#include "state/session.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// The names from the top, with a group's in brackets.
QString stack_text(const Layers& layers) {
  QStringList names;
  for (const Layer& layer : layers)
    names.prepend(layer.name + (layer.is_group ? "[" + stack_text(layer.children) + "]" : ""));
  return names.join(", ");
}

QTreeWidgetItem* layer_row(const Studio& studio, const QString& name) {
  return studio.find<QTreeWidget>("layer_list")
      ->findItems(name, Qt::MatchRecursive | Qt::MatchExactly)
      .at(0);
}

[[nodiscard]] bool choose_layer_row(const Studio& studio, const QString& name) {
  studio.find<QTreeWidget>("layer_list")->setCurrentItem(layer_row(studio, name));
  return studio.settle();
}

[[nodiscard]] bool paint_on_new_layer(const Studio& studio, const QColor& colour,
                                      const QList<QPointF>& points) {
  studio.set_colour(colour);
  return studio.act("new_layer") && studio.use("colour_tool", points);
}

class LayersTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void blend_modes_equal_those_of_qt_data() {
    QTest::addColumn<BlendMode>("mode");
    QTest::addColumn<int>("operation");
    using enum BlendMode;
    for (const auto& [mode, operation] : {
             std::pair(Normal, QPainter::CompositionMode_SourceOver),
             {Multiply, QPainter::CompositionMode_Multiply},
             {Screen, QPainter::CompositionMode_Screen},
             {Overlay, QPainter::CompositionMode_Overlay},
             {Darken, QPainter::CompositionMode_Darken},
             {Lighten, QPainter::CompositionMode_Lighten},
             {ColourDodge, QPainter::CompositionMode_ColorDodge},
             {ColourBurn, QPainter::CompositionMode_ColorBurn},
             {HardLight, QPainter::CompositionMode_HardLight},
             {SoftLight, QPainter::CompositionMode_SoftLight},
             {Difference, QPainter::CompositionMode_Difference},
             {Exclusion, QPainter::CompositionMode_Exclusion},

             {SourceAtop, QPainter::CompositionMode_SourceAtop},
             {DestinationIn, QPainter::CompositionMode_DestinationIn},
             {DestinationOut, QPainter::CompositionMode_DestinationOut},
             {DestinationAtop, QPainter::CompositionMode_DestinationAtop},
         })
      QTest::newRow(names_of(mode).title) << mode << static_cast<int>(operation);
  }

  /// Qt lacks the four modes that mix hues, and has another Add. LayerFilesTest compares those with
  /// Krita's.
  void blend_modes_equal_those_of_qt() {
    QFETCH(const BlendMode, mode);
    QFETCH(const int, operation);
    const TiledImage under(colour_ramps({300, 90}, 3, 60));
    const TiledImage over(colour_ramps({300, 90}, 7, 0).mirrored());
    const auto as_exported = [](const TiledImage& image) {
      return unpremultiplied(image.whole())
          .convertToFormat(QImage::Format_RGBA32FPx4)
          .convertToFormat(QImage::Format_RGBA32FPx4_Premultiplied);
    };
    QImage expected = as_exported(under);
    QPainter painter(&expected);
    painter.setCompositionMode(static_cast<QPainter::CompositionMode>(operation));
    painter.drawImage(0, 0, as_exported(over));
    painter.end();
    QCOMPARE_LE(levels_between(
                    composite({{.pixels = under}, {.pixels = over, .blend = mode}}, under.rect()),
                    expected),
                1);
  }

  void an_isolated_group_hides_the_backdrop_from_its_layers() {
    const auto plain = [](QColor colour) { return TiledImage(flat({4, 4}, colour)); };
    Layers layers{{.pixels = plain({200, 100, 0})},
                  {.is_group = true,
                   .children = {{.pixels = plain({128, 128, 128}), .blend = BlendMode::Multiply}}}};
    QCOMPARE(composite(layers, {0, 0, 1, 1}).pixelColor(0, 0), QColor(128, 128, 128));
    layers[1].passes_through = true;
    QCOMPARE(composite(layers, {0, 0, 1, 1}).pixelColor(0, 0), QColor(100, 50, 0));
  }

  void memory_follows_the_painted_area() {
    const Studio studio;
    QVERIFY(studio.settle());
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the original changes below.
    const Artwork before = studio.artwork();
    for (int count = 0; count < 20; ++count) QVERIFY(studio.act("new_layer"));
    QVERIFY(studio.act("duplicate_layer"));
    QCOMPARE(studio.artwork().bytes_apart_from(before), 0);
    QVERIFY(studio.use("colour_tool", {{100, 100}}));
    QCOMPARE(studio.layer().pixels.corners(), QList<QPoint>{QPoint(0, 0)});
    studio.type("brush_size", "90");
    QVERIFY(studio.use("paint_eraser_tool", {{100, 100}}));
    QVERIFY(studio.layer().pixels.is_blank());
  }

  void the_stack_is_rearranged_and_all_of_it_undoes() {
    const Studio studio;
    QVERIFY(studio.settle());
    QList<Artwork> states{studio.artwork()};
    for (const auto& [action, stack] :
         {std::pair("new_layer", "Layer 1, sketch.png"),
          {"duplicate_layer", "Layer 1 copy, Layer 1, sketch.png"},
          {"group_layer", "Group 1[Layer 1 copy], Layer 1, sketch.png"},
          {"new_layer", "Group 1[Layer 2, Layer 1 copy], Layer 1, sketch.png"},
          {"lower_layer", "Group 1[Layer 1 copy, Layer 2], Layer 1, sketch.png"},
          {"lower_layer", "Group 1[Layer 1 copy], Layer 2, Layer 1, sketch.png"},
          {"raise_layer", "Group 1[Layer 1 copy, Layer 2], Layer 1, sketch.png"},
          {"delete_layer", "Group 1[Layer 1 copy], Layer 1, sketch.png"}}) {
      QVERIFY(studio.act(action));
      QCOMPARE(stack_text(studio.artwork().layers), stack);
      states.append(studio.artwork());
    }
    QCOMPARE(studio.column("layer_list", 0), "Mask|Group 1|Layer 1|sketch.png");
    for (states.removeLast(); !states.isEmpty(); states.removeLast()) {
      QVERIFY(studio.act("undo"));
      QVERIFY(studio.artwork().is_copy_of(states.last()));
    }
    QVERIFY(!studio.can_press("undo"));
  }

  void a_group_cannot_be_moved_into_itself() {
    const Artwork grouped = with_layer_grouped(Artwork::blank({8, 8}));
    QVERIFY(with_layer_moved(grouped, grouped.layers[0].children[0].id, Beside::Above)
                .is_copy_of(grouped));
    Artwork deep = grouped;
    VERIFY_CONTAINS(refusal([&] {
                      for (int depth = 0; depth < kDeepestGroup; ++depth)
                        deep = with_layer_grouped(deep);
                    }),
                    "nested at most 24 deep");
  }

  void opacity_mode_and_visibility_show_and_survive_a_merge() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_blank"));
    QVERIFY(paint_on_new_layer(studio, {200, 100, 0}, {{60, 100}, {200, 100}}));
    QVERIFY(paint_on_new_layer(studio, {0, 0, 255}, {{128, 40}, {128, 200}}));
    for (const int percent : {90, 70, 50}) studio.find<QSlider>("layer_opacity")->setValue(percent);
    QCOMPARE(studio.colour_at(128, 100), QColor(100, 50, 128));
    QVERIFY(studio.act("undo"));
    QCOMPARE(studio.colour_at(128, 100), QColor(0, 0, 255));
    QVERIFY(studio.act("redo"));
    studio.choose("layer_blend", "Multiply");
    QCOMPARE(studio.colour_at(128, 100), QColor(100, 50, 0));
    auto* canvas = studio.find<Canvas>();
    QCOMPARE(canvas->grab().toImage().pixelColor(canvas->to_view({128, 100}).toPoint()),
             QColor(100, 50, 0));

    layer_row(studio, "Layer 2")->setCheckState(0, Qt::Unchecked);
    QCOMPARE(studio.colour_at(128, 100), QColor(200, 100, 0));
    QVERIFY(studio.use("colour_tool", {{20, 20}}));
    VERIFY_CONTAINS(studio.errors(), "“Layer 2” is hidden");
    layer_row(studio, "Layer 2")->setCheckState(0, Qt::Checked);
    const QImage before = studio.picture("input");
    QVERIFY(studio.act("merge_layer"));
    QCOMPARE(stack_text(studio.artwork().layers), "Layer 1, Sketch");
    QCOMPARE_LE(levels_between(studio.picture("input"), before), 1);
    layer_row(studio, "Layer 1")->setText(0, "<b>Cross</b>");
    QCOMPARE(studio.layer().name, "<b>Cross</b>");
  }

  void locks_protect_a_layer_and_its_transparency() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_blank"));
    QVERIFY(paint_on_new_layer(studio, Qt::red, {{60, 100}, {200, 100}}));
    const QImage alpha = studio.layer().pixels.tile({}).convertToFormat(QImage::Format_Alpha8);
    QVERIFY(studio.act("lock_alpha"));
    studio.set_colour(Qt::blue);
    for (const char* kind : {"Round", "Ink pen"}) {
      studio.choose("brush_kind", kind);
      QVERIFY(studio.use("colour_tool", {{128, 40}, {128, 100}, {128, 200}}));
      QCOMPARE(studio.colour_at(128, 100), Qt::blue);
      QCOMPARE(studio.layer().pixels.tile({}).convertToFormat(QImage::Format_Alpha8), alpha);
    }
    QVERIFY(studio.act("group_layer") && studio.act("lock_layer") &&
            choose_layer_row(studio, "Layer 1"));
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the original changes below.
    const Artwork locked = studio.artwork();
    for (const char* tool : {"colour_tool", "fill_tool", "move_tool"}) {
      QVERIFY(studio.use(tool, {{70, 100}, {90, 130}}));
      VERIFY_CONTAINS(studio.errors(), "“Group 1” is locked");
    }
    QVERIFY(studio.act("delete_layer"));
    QVERIFY(studio.artwork().is_copy_of(locked));
  }

  void a_picture_is_added_in_the_middle() {
    const QString path = folder_.filePath("wide.png");
    QVERIFY(flat({512, 128}, Qt::green).save(path));
    const Studio studio;
    QVERIFY(studio.settle() && studio.act_on_file("add_picture_layer", path));
    QCOMPARE(studio.layer().name, "wide.png");
    QCOMPARE(studio.layer().bounds(), QRect(0, 96, 256, 64));
  }

  void a_control_and_a_region_are_drawn_on_and_steer_the_picture() {
    Studio studio;
    QVERIFY(studio.hurry());
    studio.type("seed", "3");
    const QImage sketch = studio.picture("input");
    QVERIFY(studio.act("control_from_drawing") && studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    const QImage plain = studio.picture("result");
    studio.set_colour(Qt::black);
    studio.type("brush_size", "3");
    QVERIFY(studio.use("colour_tool", {{0, 200}, {128, 40}, {256, 200}}));
    const auto picture_of = [&](const std::optional<Records>& records, const char* field) {
      return read_image(*records.value().at(0).find<PictureFile>(field));
    };
    const Session& session = studio.window.session();
    QCOMPARE(picture_of(session.controls().controls, "image").pixelColor(64, 120), Qt::black);
    QCOMPARE(studio.picture("input"), sketch);
    QVERIFY(studio.act("generate"));
    QVERIFY(studio.picture("result") != plain);
    QVERIFY(studio.act("undo"));
    QCOMPARE(picture_of(session.controls().controls, "image").pixelColor(64, 120), Qt::white);
    QVERIFY(studio.act("redo"));
    QCOMPARE(picture_of(session.controls().controls, "image").pixelColor(64, 120), Qt::black);

    QVERIFY(studio.use("rectangle_tool", {{0, 0}, {100, 100}}) && studio.act("region_from_mask"));
    QCOMPARE(studio.column("layer_list", 0), "Mask|ControlNet 1|Region 1|sketch.png");
    QVERIFY(choose_layer_row(studio, "Region 1"));
    QVERIFY(studio.use("rectangle_tool", {{200, 200}, {250, 250}}, Qt::ShiftModifier));
    QVERIFY(!studio.artwork().has_mask());
    for (const auto& [place, colour] :
         {std::pair(50, Qt::white), {150, Qt::black}, {220, Qt::white}})
      QCOMPARE(picture_of(session.controls().regions, "mask").pixelColor(place, place), colour);

    QVERIFY(studio.use("crop_tool", {{40, 40}, {168, 168}}));
    QCOMPARE(picture_of(session.controls().controls, "image").pixelColor(24, 80), Qt::black);
    QCOMPARE(picture_of(session.controls().regions, "mask").size(), QSize(128, 128));
  }

  void the_palette_finds_and_runs_a_command() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("command_palette"));
    studio.type("command_search", "LAYER new");
    VERIFY_CONTAINS(studio.column("command_list", 0), QRegularExpression("^New layer\\|"));
    studio.type("command_search", "new layer\n");
    QVERIFY(studio.settle());
    QCOMPARE(stack_text(studio.artwork().layers), "Layer 1, sketch.png");
  }

  void no_two_commands_share_a_shortcut() {
    const Studio studio;
    QSet<QKeySequence> taken;
    for (const QAction* action : studio.window.findChildren<QAction*>()) {
      QVERIFY2(action->shortcut().isEmpty() || !taken.contains(action->shortcut()),
               qPrintable(action->objectName()));
      taken.insert(action->shortcut());
    }
  }
};

const Registered<LayersTest> layers_suite;

}  // namespace
}  // namespace overpaint

#include "layers_test.moc"
