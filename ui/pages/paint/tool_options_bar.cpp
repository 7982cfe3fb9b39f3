#include "pages/paint/tool_options_bar.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>

#include "layers/brush_set.h"
#include "pages/paint/mask_actions.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/fields/number_editor.h"
#include "widgets/parts.h"

namespace overpaint {

ToolOptionsBar::ToolOptionsBar(Preferences& preferences, const MaskActions& mask,
                               QAction* clear_box)
    : preferences_(preferences),
      row_(new QHBoxLayout),
      help_(caption("tool_help")),
      kind_(make_widget<QComboBox>("brush_kind", tr("The round brush, or one of MyPaint's"))),
      combine_(make_widget<QComboBox>(
          "selection_mode",
          tr("What a selection does to the mask. Shift adds, and Ctrl subtracts"))),
      inside_mask_(make_widget<QCheckBox>("inside_mask",
                                          tr("While something is selected, paint nowhere else"))),
      colour_(static_cast<QRgb>(preferences.number("brush_colour", 0x2f6fb5))) {
  static const Setting diameter{
      "brush_size", {}, {}, "The brush's diameter, in the picture's pixels", 1, 500};
  static const Setting softness{
      "brush_softness", {}, {}, "The share of the round brush that fades out, in percent", 0, 100};
  static const Setting opacity{
      "brush_opacity", {}, {}, "How much the paint covers, in percent", 1, 100};
  static const Setting tolerance{
      "tolerance", {},
      {},          "By how many of 255 levels a colour may differ and still count as the same",
      0,           255};
  const QStringList painting{"colour_tool", "paint_eraser_tool", "fill_tool"};
  const QStringList brushes{"colour_tool", "paint_eraser_tool", "mask_tool", "eraser_tool"};
  const QStringList selecting{"rectangle_tool", "ellipse_tool", "lasso_tool", "wand_tool",
                              "object_tool"};
  add_brush_kinds();
  combine_->addItems({tr("New selection"), tr("Add to it"), tr("Subtract from it")});
  add(combine_, selecting);
  diameter_ = add_number(diameter, tr("Size"), 300, 40, brushes);
  softness_ = add_number(softness, tr("Softness"), 100, 30, brushes);
  tolerance_ = add_number(tolerance, tr("Tolerance"), 128, 32, {"fill_tool", "wand_tool"});
  opacity_ = add_number(opacity, tr("Opacity"), 100, 100, painting);
  inside_mask_->setText(tr("Inside the mask"));
  add(inside_mask_, painting);
  for (QAction* action : {mask.grow_action, mask.shrink_action, mask.feather_action})
    add(text_button(action), selecting);
  add(mask.amount, selecting);
  add(text_button(mask.remove_action), selecting + QStringList{"mask_tool", "eraser_tool"});
  add(text_button(clear_box), {"box_tool"});
  row_->addWidget(help_, 1);
  install_layout(this, row_);
  // The canvas above must not move when the tool changes.
  setFixedHeight(sizeHint().height());
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(combine_, &QComboBox::currentIndexChanged, this, &ToolOptionsBar::changed);
  connect(inside_mask_, &QCheckBox::toggled, this, &ToolOptionsBar::changed);
}

void ToolOptionsBar::add_brush_kinds() {
  kind_->addItem(tr("Round"));
  for (const BrushKind& kind : brush_kinds())
    kind_->addItem(QIcon(kind.preview()), kind.title, kind.name);
  kind_->view()->setIconSize({40, 40});
  kind_->setCurrentIndex(std::max(0, kind_->findData(preferences_.layout("brush_kind"))));
  add(kind_, {"colour_tool"});
  connect(kind_, &QComboBox::currentIndexChanged, this, [this] {
    preferences_.set_layout("brush_kind", kind_->currentData().toString());
    Q_EMIT changed();
  });
}

NumberEditor* ToolOptionsBar::add_number(const Setting& setting, const QString& label,
                                         double slider_most, double fallback,
                                         const QStringList& tools) {
  const QString name = text_of(setting.name);
  auto* editor = new NumberEditor(setting, slider_most, 1, preferences_.number(name, fallback));
  editor->setMaximumWidth(fontMetrics().averageCharWidth() * 26);
  add(new QLabel(label), tools);
  add(editor, tools);
  row_->setStretchFactor(editor, 100);
  connect(editor, &Editor::changed, this, [=, this] {
    preferences_.set_number(name, editor->number());
    Q_EMIT changed();
  });
  return editor;
}

void ToolOptionsBar::add(QWidget* widget, const QStringList& tools) {
  row_->addWidget(widget);
  parts_.append({widget, tools});
}

void ToolOptionsBar::show_tool(const QAction& tool) {
  int shown = 0;
  for (const auto& [widget, tools] : std::as_const(parts_)) {
    widget->setVisible(tools.contains(tool.objectName()));
    shown += tools.contains(tool.objectName()) ? 1 : 0;
  }
  help_->setText(shown > 1 ? "" : tool.toolTip());
}

void ToolOptionsBar::set_colour(const QColor& colour) {
  colour_ = colour;
  preferences_.set_number("brush_colour", colour.rgb());
  Q_EMIT changed();
}

void ToolOptionsBar::resize_brush(double factor, int nudge) {
  diameter_->set_value(qRound(diameter_->number() * factor) + nudge);
}

ToolOptions ToolOptionsBar::options() const {
  const Brush brush{
      diameter_->number(),
      softness_->number() / 100,
      {colour_.rgb(), opacity_->number() / 100},
      kind_->currentIndex() == 0 ? "" : brush_kinds().at(kind_->currentIndex() - 1).read()};
  return {brush, qRound(tolerance_->number()), static_cast<Combine>(combine_->currentIndex()),
          inside_mask_->isChecked()};
}

}  // namespace overpaint
