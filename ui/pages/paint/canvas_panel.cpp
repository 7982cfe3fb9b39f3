#include "pages/paint/canvas_panel.h"

#include <QActionGroup>
#include <QColorDialog>

#include "pages/paint/frame_dialog.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/fields/number_editor.h"
#include "widgets/parts.h"

namespace overpaint {

CanvasPanel::CanvasPanel(Document& document, Preferences& preferences,
                         const QList<QAction*>& file_actions)
    : canvas(new Canvas(document)),
      document_(document),
      preferences_(preferences),
      caption_(caption("input_caption")) {
  make_edits();
  make_tools();
  header_ = tool_row(file_actions + QList<QAction*>{nullptr} + undo_actions);
  header_->insertWidget(0, heading(tr("Picture")), 1);
  QBoxLayout* tools = tool_row(tool_actions.first(5) + QList<QAction*>{nullptr} + edit_actions,
                               QBoxLayout::TopToBottom);
  tools->insertWidget(5, tool_button(colour_action_));
  tools->addStretch();
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addLayout(header_, 0, 1);
  grid->addLayout(tools, 1, 0);
  grid->addWidget(canvas, 1, 1);
  grid->addWidget(caption_, 2, 1);
  grid->addLayout(make_brush_row(), 3, 1);
  set_colour(QColor(static_cast<QRgb>(preferences.number("brush_colour", 0x2f6fb5))));

  connect(canvas, &Canvas::crop_requested, this, &CanvasPanel::reframe);
  connect(canvas, &Canvas::colour_picked, this, &CanvasPanel::set_colour);
  connect(canvas, &Canvas::view_changed, this, &CanvasPanel::update_state);
  for (const auto event : {&Document::steps_changed, &Document::busy_changed})
    connect(&document, event, this, &CanvasPanel::update_state);
  tool_actions.front()->trigger();
  update_state();
}

void CanvasPanel::add_view_actions(const QList<QAction*>& actions) {
  header_->addLayout(tool_row(QList<QAction*>{nullptr} + actions));
}

void CanvasPanel::make_tools() {
  auto* group = new QActionGroup(this);
  const auto add = [&](Tool tool, const char* name, const QString& text, const char* key,
                       const QString& help) {
    tool_actions.append(group->addAction(checkable(
        make_action(this, name, text, {key}, help, [=, this] { canvas->set_tool(tool); }))));
  };
  add(Tool::Hand, "hand_tool", tr("&Pan"), "H",
      tr("Drag the view. Space and the middle button do so with any tool"));
  add(Tool::Crop, "crop_tool", tr("&Crop"), "C", tr("Drag a frame around what to keep"));
  add(Tool::Mask, "mask_tool", tr("&Mask brush"), "M",
      tr("Mark what is to be repainted; the rest is kept exactly"));
  add(Tool::Eraser, "eraser_tool", tr("Mask &eraser"), "E", tr("Take marks off the mask"));
  add(Tool::Colour, "colour_tool", tr("Colour &brush"), "B",
      tr("Sketch a hint. The right button picks a colour"));
  colour_action_ = make_action(this, "colour", tr("C&olour…"), {"K"},
                               tr("Choose the brush's colour"), [this] { choose_colour(); });
  const auto resize_brush = [this](double factor, int nudge) {
    return [=, this] { diameter_->set_value(qRound(diameter_->number() * factor) + nudge); };
  };
  tool_actions.append({colour_action_,
                       make_action(this, "larger_brush", tr("&Larger brush"), {"]"},
                                   tr("Make the brush larger"), resize_brush(1.2, 1)),
                       make_action(this, "smaller_brush", tr("&Smaller brush"), {"["},
                                   tr("Make the brush smaller"), resize_brush(0.8, -1))});
}

void CanvasPanel::make_edits() {
  undo_actions = {make_action(this, "undo", tr("&Undo"), {"Ctrl+Z"}, tr("Undo the last edit"),
                              [this] { document_.undo(); }),
                  make_action(this, "redo", tr("&Redo"), {"Ctrl+Shift+Z"},
                              tr("Redo what was undone"), [this] { document_.redo(); })};
  const auto invert = [this] {
    document_.edit_slowly(tr("inverting the mask"), [artwork = document_.artwork()] {
      return Document::State{artwork.with_mask_inverted()};
    });
  };
  const auto clear = [this] {
    document_.edit(tr("clearing the mask"), {document_.artwork().with_mask_cleared()});
  };
  const auto choose_frame = [this] {
    ask_for_frame(this, document_.artwork().picture.size(),
                  [this](const QRect& frame) { reframe(frame); });
  };
  edit_actions = {make_action(this, "invert_mask", tr("&Invert the mask"), {"Ctrl+I"},
                              tr("Repaint what was kept, and keep what was marked"), invert),
                  make_action(this, "clear_mask", tr("Cle&ar the mask"), {"Ctrl+Shift+A"},
                              tr("Clear the mask, so that the whole picture is repainted"), clear),
                  make_action(this, "reframe", tr("E&xtend or trim the canvas…"), {"Ctrl+Shift+X"},
                              tr("Extend the canvas to outpaint, or trim it"), choose_frame)};
}

QLayout* CanvasPanel::make_brush_row() {
  static const Setting diameter{
      "brush_size", {}, {}, "The brush's diameter, in the picture's pixels", 1, 500};
  static const Setting softness{
      "brush_softness", {}, {}, "The share of the brush that fades out, in percent", 0, 100};
  diameter_ = new NumberEditor(diameter, 300, 1, preferences_.number("brush_size", 40));
  softness_ = new NumberEditor(softness, 100, 1, preferences_.number("brush_softness", 30));
  for (NumberEditor* editor : {diameter_, softness_})
    connect(editor, &Editor::changed, this, &CanvasPanel::update_brush);
  return row_of({new QLabel(tr("Brush")), diameter_, new QLabel(tr("Softness")), softness_});
}

void CanvasPanel::choose_colour() {
  auto* dialog = new QColorDialog(colour_, this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QColorDialog::colorSelected, this, [this](const QColor& colour) {
    set_colour(colour);
    findChild<QAction*>("colour_tool")->trigger();
  });
  dialog->open();
}

void CanvasPanel::set_colour(const QColor& colour) {
  colour_ = colour;
  QPixmap swatch(64, 64);
  swatch.fill(colour);
  colour_action_->setIcon(swatch);
  update_brush();
}

void CanvasPanel::update_brush() {
  canvas->set_brush({diameter_->number(), softness_->number() / 100, colour_.rgb()});
  preferences_.set_number("brush_size", diameter_->number());
  preferences_.set_number("brush_softness", softness_->number());
  preferences_.set_number("brush_colour", colour_.rgb());
}

void CanvasPanel::reframe(const QRect& frame) {
  const Artwork& artwork = document_.artwork();
  if (document_.is_busy() || frame == artwork.picture.rect()) return;
  document_.edit_slowly(artwork.picture.rect().contains(frame) ? tr("cropping") : tr("extending"),
                        [artwork, frame] { return Document::State{artwork.reframed(frame)}; });
}

void CanvasPanel::update_state() {
  const Artwork& artwork = document_.artwork();
  for (QAction* action : edit_actions)
    action->setEnabled(!artwork.picture.is_null() && !document_.is_busy());
  if (artwork.mask.is_blank()) findChild<QAction*>("clear_mask")->setEnabled(false);
  undo_actions[0]->setEnabled(!document_.undo_label().isEmpty());
  undo_actions[0]->setText(tr("&Undo %1").arg(document_.undo_label()));
  undo_actions[1]->setEnabled(!document_.redo_label().isEmpty());
  undo_actions[1]->setText(tr("&Redo %1").arg(document_.redo_label()));
  const QSize size = artwork.picture.size();
  const QString facts =
      artwork.name +
      tr(", %1 × %2, %3%").arg(size.width()).arg(size.height()).arg(qRound(canvas->zoom() * 100));
  caption_->setText(document_.is_busy() ? tr("Working…") : artwork.picture.is_null() ? "" : facts);
}

}  // namespace overpaint
