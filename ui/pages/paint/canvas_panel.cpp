#include "pages/paint/canvas_panel.h"

#include <QActionGroup>
#include <QColorDialog>

#include "base/errors.h"
#include "pages/paint/frame_dialog.h"
#include "pages/paint/mask_actions.h"
#include "pages/paint/tool_options_bar.h"
#include "state/document/guides.h"
#include "widgets/actions.h"
#include "widgets/canvas/tools/frame_tools.h"
#include "widgets/canvas/tools/paint_tools.h"
#include "widgets/canvas/tools/selection_tools.h"
#include "widgets/canvas/tools/transform_tool.h"
#include "widgets/parts.h"
#include "widgets/picture_sharing.h"

namespace overpaint {
namespace {

Artwork without_box(Artwork artwork) {
  artwork.box.reset();
  return artwork;
}

}  // namespace

CanvasPanel::CanvasPanel(Document& document, Preferences& preferences,
                         const QList<QAction*>& file_actions)
    : canvas(new Canvas(document)),
      mask(new MaskActions(document, *canvas)),
      reframe_action(make_action(this, "reframe", tr("E&xtend or trim the canvas…"),
                                 {"Ctrl+Shift+X"}, tr("Extend the canvas to outpaint, or trim it"),
                                 [this] {
                                   const QRect frame = document_.artwork().frame;
                                   ask_for_frame(this, frame.size(),
                                                 [=, this](const QRect& chosen) {
                                                   reframe(chosen.translated(frame.topLeft()));
                                                 });
                                 })),
      clear_box_action(
          make_action(this, "clear_box", tr("Remove the &box"), {"Ctrl+Alt+A"},
                      tr("Generate in the whole picture again"),
                      [this] { document_.change(tr("removing the box"), without_box); })),
      options(new ToolOptionsBar(preferences, *mask, clear_box_action)),
      document_(document),
      tools_(new QActionGroup(this)),
      caption_(caption("input_caption")) {
  undo_actions = {make_action(this, "undo", tr("&Undo"), {"Ctrl+Z"}, tr("Undo the last edit"),
                              [this] { document_.undo(); }),
                  make_action(this, "redo", tr("&Redo"), {"Ctrl+Shift+Z"},
                              tr("Redo what was undone"), [this] { document_.redo(); })};
  make_tools();
  make_brush_actions();
  header_ = tool_row(QList<QAction*>{nullptr} + undo_actions);
  for (int place = 0; QAction * action : file_actions)
    header_->insertWidget(place++, tool_button(action, Qt::ToolButtonTextOnly));
  header_->insertWidget(0, caption_, 1);
  auto* sharing = new PictureSharing(canvas, [this] {
    return document_.artwork().is_empty() ? nullptr : mime_of(document_.artwork().picture());
  });
  sharing->may_drag = [this](Qt::KeyboardModifiers keys) {
    return canvas->is_pan_tool() && keys.testFlag(Qt::ControlModifier);
  };
  sharing->may_show_menu = [this] { return !canvas->has_brush(); };
  sharing->actions = {mask->remove_action, mask->invert_action, mask->clear_action};
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addLayout(make_toolbox(), 0, 0, 2, 1);
  grid->addLayout(header_, 0, 1);
  grid->addWidget(canvas, 1, 1);

  connect(options, &ToolOptionsBar::changed, this, &CanvasPanel::apply_options);
  connect(canvas, &Canvas::crop_requested, this, &CanvasPanel::reframe);
  connect(canvas, &Canvas::colour_picked, options, &ToolOptionsBar::set_colour);
  connect(canvas, &Canvas::view_changed, this, &CanvasPanel::update_state);
  for (const auto event : {&Document::steps_changed, &Document::busy_changed})
    connect(&document, event, this, &CanvasPanel::update_state);
  tool_actions.front()->trigger();
  apply_options();
  update_state();
}

void CanvasPanel::add_view_actions(const QList<QAction*>& actions) {
  header_->addLayout(tool_row(QList<QAction*>{nullptr} + actions));
}

/// `Kind` is void for panning, which the view does by itself.
template <class Kind, class... Arguments>
void CanvasPanel::add_tool(const char* name, const QString& text, const char* key,
                           const QString& help, Arguments... arguments) {
  QAction* action = tools_->addAction(checkable(make_action(this, name, text, {key}, help)));
  connect(action, &QAction::triggered, this, [=, this] {
    if constexpr (std::is_void_v<Kind>) {
      canvas->set_tool(nullptr);
    } else {
      canvas->set_tool(std::make_unique<Kind>(*canvas, document_, arguments...));
    }
    options->show_tool(*action);
    Q_EMIT tool_chosen(name);
  });
  tool_actions.append(action);
}

void CanvasPanel::make_tools() {
  using Brushes = BrushTool::Kind;
  using Shapes = ShapeTool::Kind;
  add_tool<void>("hand_tool", tr("&Pan"), "H",
                 tr("Drag the view. Space and the middle button do so with any tool"));
  add_tool<TransformTool>(
      "move_tool", tr("Mo&ve, scale and rotate"), "V",
      tr("Drag the layer to move it, a square handle to scale it, or the round one to rotate it"));
  add_tool<CropTool>(
      "crop_tool", tr("&Crop and extend"), "C",
      tr("Drag a handle to crop or extend the picture, or drag a frame around what to keep"));
  add_tool<BoxTool>("box_tool", tr("Generation bo&x"), "A",
                    tr("Drag a box to generate in, also beyond the picture's edge"));
  tool_actions.append(nullptr);
  add_tool<BrushTool>("colour_tool", tr("Colour &brush"), "B",
                      tr("Paint on the current layer. The right button picks a colour"),
                      Brushes::Colour);
  add_tool<BrushTool>("paint_eraser_tool", tr("E&raser"), "X", tr("Erase from the current layer"),
                      Brushes::Eraser);
  add_tool<FillTool>("fill_tool", tr("&Fill"), "G", tr("Paint an area of similar colour"));
  add_tool<PickerTool>("picker_tool", tr("Colour p&icker"), "I",
                       tr("Click the picture to take its colour"));
  tool_actions.append(nullptr);
  add_tool<BrushTool>("mask_tool", tr("&Mask brush"), "M",
                      tr("Mark what is to be repainted; the rest is kept exactly"), Brushes::Mask);
  add_tool<BrushTool>("eraser_tool", tr("Mask &eraser"), "E", tr("Take marks off the mask"),
                      Brushes::MaskEraser);
  add_tool<ShapeTool>("rectangle_tool", tr("Select a rec&tangle"), "R", tr("Select a rectangle"),
                      Shapes::Rectangle);
  add_tool<ShapeTool>("ellipse_tool", tr("Select an e&llipse"), "O", tr("Select an ellipse"),
                      Shapes::Ellipse);
  add_tool<ShapeTool>("lasso_tool", tr("L&asso"), "L", tr("Select by drawing an outline"),
                      Shapes::Lasso);
  add_tool<WandTool>("wand_tool", tr("Magic &wand"), "W", tr("Select an area of similar colour"));
  add_tool<ObjectTool>("object_tool", tr("&Select an object"), "S",
                       tr("Select an object by a click on it, or a box around it"));
}

void CanvasPanel::make_brush_actions() {
  colour_action_ = make_action(this, "colour", tr("C&olour…"), {"K"},
                               tr("Choose the brush's colour"), [this] { choose_colour(); });
  tool_actions.append(
      {nullptr, colour_action_,
       make_action(this, "larger_brush", tr("Larger brush"), {"]"}, tr("Make the brush larger"),
                   [this] { options->resize_brush(1.2, 1); }),
       make_action(this, "smaller_brush", tr("Smaller brush"), {"["}, tr("Make the brush smaller"),
                   [this] { options->resize_brush(0.8, -1); })});
}

/// The tools stand in two columns, in three groups with a title each.
QLayout* CanvasPanel::make_toolbox() const {
  const QList<QAction*> tools = tools_->actions();
  const std::array<std::pair<QString, QList<QAction*>>, 3> groups{
      {{tr("Canvas"), tools.first(4) + QList{reframe_action}},
       {tr("Paint"), tools.sliced(4, 4) + QList{colour_action_}},
       {tr("Mask"), tools.sliced(8) + QList{mask->invert_action, mask->clear_action}}}};
  auto* box = new QGridLayout;
  box->setSpacing(0);
  for (const auto& [title, actions] : groups) {
    QLabel* label = caption("");
    label->setText(title);
    label->setContentsMargins(3, 6, 0, 1);
    box->addWidget(label, box->rowCount(), 0, 1, 2);
    for (int index = 0, first_row = box->rowCount(); index < actions.size(); ++index)
      box->addWidget(tool_button(actions[index]), first_row + index / 2, index % 2);
  }
  box->setRowStretch(box->rowCount(), 1);
  return box;
}

void CanvasPanel::choose_colour() {
  auto* dialog = new QColorDialog(options->colour(), this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QColorDialog::colorSelected, this, [this](const QColor& colour) {
    options->set_colour(colour);
    if (tools_->checkedAction()->objectName() != "fill_tool")
      findChild<QAction*>("colour_tool")->trigger();
  });
  dialog->open();
}

void CanvasPanel::apply_options() try {
  QPixmap swatch(64, 64);
  swatch.fill(options->colour());
  colour_action_->setIcon(swatch);
  canvas->set_options(options->options());
} catch (const InputError& error) {
  Q_EMIT document_.failed(error.what());
}

void CanvasPanel::reframe(const QRect& frame) {
  const Artwork& artwork = document_.artwork();
  if (document_.is_busy() || frame == artwork.frame) return;
  document_.edit_slowly(artwork.frame.contains(frame) ? tr("cropping") : tr("extending"),
                        [artwork, frame, controls = document_.controls()] {
                          return Document::State{
                              .artwork = artwork.reframed(frame),
                              .controls = reframed_controls(controls, artwork.frame, frame)};
                        });
}

void CanvasPanel::update_state() {
  const Artwork& artwork = document_.artwork();
  reframe_action->setEnabled(!artwork.is_empty() && !document_.is_busy());
  clear_box_action->setEnabled(artwork.box.has_value());
  undo_actions[0]->setEnabled(!document_.undo_label().isEmpty());
  undo_actions[0]->setText(tr("&Undo %1").arg(document_.undo_label()));
  undo_actions[1]->setEnabled(!document_.redo_label().isEmpty());
  undo_actions[1]->setText(tr("&Redo %1").arg(document_.redo_label()));
  const QSize size = artwork.frame.size();
  const QString facts =
      tr("%1 × %2, %3%, ").arg(size.width()).arg(size.height()).arg(qRound(canvas->zoom() * 100)) +
      artwork.name;
  caption_->setText(document_.is_busy() ? tr("Working…") : artwork.is_empty() ? "" : facts);
}

}  // namespace overpaint
