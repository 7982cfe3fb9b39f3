#include "widgets/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

namespace overpaint {
namespace {

/// SVG paths in a view box of 24 by 24.
// clang-format off
const QHash<QString, const char*> kDrawings{
    {"open", "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z"},
    {"paste", "M8 5H5v16h14V5h-3M8 3h8v4H8z"},
    {"new_text", "M5 7V4h14v3M12 4v16M9 20h6"},
    {"undo", "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10H9"},
    {"redo", "M16 5l4 4-4 4M20 9H10a5 5 0 0 0 0 10h5"},
    {"hand_tool", "M8 13V6a1.5 1.5 0 0 1 3 0v5M11 11V4.5a1.5 1.5 0 0 1 3 0V11M14 11V6a1.5 1.5 0 0 1 3 0v6M17 12V9a1.5 1.5 0 0 1 3 0v6c0 4-3 6-6.5 6C10 21 8 19 4 13.5c1-1.5 3-1 4 1"},
    {"move_tool", "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3"},
    {"box_tool", "M4 4h16v16H4zM12 8l1 3 3 1-3 1-1 3-1-3-3-1 3-1z"},
    {"eraser_tool", "M21 10V4H3v16h5M14 21l-3-3 7-6 4 4-5 5zM14 15l4 4"},
    {"paint_eraser_tool", "M9 20l-6-6L13 4l8 8-8 8zM8 9l8 8M13 20h8"},
    {"fill_tool", "M8 3l9 9-7 7-7-7 7-7M3 12h14M20 15c-3 4-1 5 0 5s3-1 0-5"},
    {"picker_tool", "M4 20l1-4 8-8 3 3-8 8zM11 6l7 7M14 7l3-3c2-1 4 1 3 3l-3 3"},
    {"rectangle_tool", "M4 8V5h3M11 5h2M17 5h3v3M20 11.5v1M20 16v3h-3M13 19h-2M7 19H4v-3M4 12.5v-1"},
    {"ellipse_tool", "M10 4.3h4M18 6.2l2 2.6M20.7 13l-1.5 3.3M15.5 19l-3.5.8M7.6 18.7L5 16.4M3.3 12l1-3.2M6.4 6.2l.3-.2"},
    {"lasso_tool", "M7 15C1 12 3 4 12 4s12 8 5 11c-3 1-7 1-10 0 3-3 5 3-1 6"},
    {"wand_tool", "M4 20L15 9M15 3v2M21 9h-2M19.5 4.5L18 6M10 4.5l1 1.5M19.5 14L18 13"},
    {"object_tool", "M11 11l9 3.5-4 1.5-1.5 4zM4 13c-2-5 2-10 7-9 3 .5 5 2 6 4M6.5 16.5l1.5 1"},
    {"remove_object", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M8 12h8"},
    {"new_layer", "M12 5v14M5 12h14"},
    {"group_layer", "M3 19V5h6l2 3h10v11z"},
    {"duplicate_layer", "M8 8h12v12H8zM4 16V4h12"},
    {"merge_layer", "M12 3v11M8 10l4 4 4-4M4 18h16M4 21h16"},
    {"raise_layer", "M6 15l6-6 6 6"},
    {"lower_layer", "M6 9l6 6 6-6"},
    {"lock_layer", "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3"},
    {"lock_alpha", "M4 4h16v16H4zM4 12h16M12 4v16M4 8l4-4M5 11l6-6M12 16l4-4M13 19l6-6"},
    {"delete_layer", "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5"},
    {"previous", "M15 6l-6 6 6 6"},
    {"next", "M9 6l6 6-6 6"},
    {"accept_result", "M4 13l5 5L20 7"},
    {"discard_result", "M6 6l12 12M18 6L6 18"},
    {"side_by_side", "M3 5h18v14H3zM12 5v14"},
    {"mask_tool", "M3 4h18v16H3zM7 12a5 5 0 0 0 10 0 5 5 0 0 0-10 0M8 14l6-6M10 16l6-6"},
    {"colour_tool", "M20 3L10 12l3 3 8-11zM10 12c-4 0-3 5-7 7 5 2 10 1 10-4"},
    {"crop_tool", "M6 2v16h16M2 6h16v16"},
    {"reframe", "M8 8h8v8H8zM3 7V3h4M17 3h4v4M21 17v4h-4M7 21H3v-4"},
    {"invert_mask", "M3 12a9 9 0 0 0 18 0 9 9 0 0 0-18 0M12 3v18M12 7h7M12 12h9M12 17h7"},
    {"clear_mask", "M3 4h18v16H3zM9 9l6 6M15 9l-6 6"},
    {"fit", "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"},
    {"actual_size", "M4 9l2-2v10M17 9l2-2v10M12 10v.1M12 15v.1"},
    {"reuse", "M21 12H8M12 8l-4 4 4 4M4 4v16"},
    {"edit_result", "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4"},
    {"add_reference", "M12 5v14M5 12h14"},
    {"remove_reference", "M5 12h14"},
    {"compare", "M9 5H3v14h6M15 5h6v14h-6M12 2v20"},
    {"vary", "M4 4h7v7H4zM14 4h6v7h-6zM4 14h7v6H4zM14 17a3 3 0 0 0 6 0 3 3 0 0 0-6 0"},
    {"enlarge", "M4 13h7v7H4zM14 4h6v6M20 4l-7 7"},
    {"upscale", "M3 10l6 8M9 10l-6 8M19 19V5l-7 10h10"},
    {"export", "M12 3v12M8 11l4 4 4-4M4 16v4h16v-4"},
    {"star", "M12 3l2.7 5.9 6.3.7-4.7 4.3 1.3 6.3L12 17l-5.6 3.2 1.3-6.3L3 9.6l6.3-.7z"},
    {"trash", "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5"},
    {"recipe", "M4 7h16M4 12h16M4 17h16M9 5v4M15 10v4M8 15v4"},
    {"new_seed", "M4 4h16v16H4zM8.5 8.5v.1M12 12v.1M15.5 15.5v.1M15.5 8.5v.1M8.5 15.5v.1"},
    {"lock_seed", "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3"},
    {"reuse_seed", "M4 4v5h5M4.5 9A8 8 0 1 1 4 13"},
    {"folded", "M9 6l6 6-6 6"},
    {"unfolded", "M6 9l6 6 6-6"},
};
// clang-format on

class Drawing : public QIconEngine {
 public:
  explicit Drawing(const char* path) : path_(path) {}

  void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State) override {
    const auto group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
    const QString svg =
        R"(<svg viewBox="0 0 24 24"><path d="%1" stroke="%2" fill="none" )"
        R"(stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>)";
    QSvgRenderer(
        svg.arg(path_, QGuiApplication::palette().color(group, QPalette::ButtonText).name())
            .toUtf8())
        .render(painter, area);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap drawn(size);
    drawn.fill(Qt::transparent);
    QPainter painter(&drawn);
    paint(&painter, drawn.rect(), mode, state);
    return drawn;
  }

  QIconEngine* clone() const override { return new Drawing(path_); }

 private:
  const char* path_;
};

}  // namespace

QIcon icon_named(const QString& name) {
  return kDrawings.contains(name) ? QIcon(new Drawing(kDrawings.value(name))) : QIcon();
}

}  // namespace overpaint
