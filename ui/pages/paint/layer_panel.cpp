#include "pages/paint/layer_panel.h"

#include <QComboBox>
#include <QFileInfo>
#include <QSlider>

#include "layers/transform.h"
#include "pages/paint/layer_list.h"
#include "widgets/actions.h"
#include "widgets/parts.h"
#include "widgets/picture_sources.h"

namespace overpaint {
namespace {

/// The entry of the list of modes that stands for a group's `passes_through`.
constexpr int kPassThrough = -1;

Artwork with_empty_layer(const Artwork& artwork) {
  return with_layer(artwork, {.name = unused_layer_name(artwork, QObject::tr("Layer"))});
}

/// The picture goes in the middle of where Generate paints, and is scaled down if it does not fit.
Artwork with_picture_layer(const Artwork& artwork, const PictureFile& file) {
  const TiledImage picture = TiledImage::decode(file);
  const QRect area = artwork.area();
  const double scale = std::min({1.0, 1.0 * area.width() / picture.size().width(),
                                 1.0 * area.height() / picture.size().height()});
  const QSize margins = (area.size() - picture.size() * scale) / 2;
  const QTransform placing(scale, 0, 0, scale, area.left() + margins.width(),
                           area.top() + margins.height());
  return with_layer(artwork, {.name = QFileInfo(text_of(file.name)).fileName(),
                              .pixels = transformed(picture, placing)});
}

}  // namespace

LayerPanel::LayerPanel(Document& document, GuideEditor& guides)
    : document_(document),
      list_(new LayerList(document, guides)),
      blend_(make_widget<QComboBox>("layer_blend", tr("How the layer blends with those under it"))),
      opacity_(make_widget<QSlider>("layer_opacity", tr("The layer's opacity"))),
      percent_(new QLabel) {
  blend_->setMaxVisibleItems(30);
  for (int mode = 0; const BlendModeNames& names : blend_modes())
    blend_->addItem(QObject::tr(names.title), mode++);
  opacity_->setOrientation(Qt::Horizontal);
  opacity_->setRange(0, 100);
  percent_->setFixedWidth(fontMetrics().horizontalAdvance("100% "));
  percent_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  QBoxLayout* buttons = tool_row(make_actions());
  buttons->insertStretch(buttons->count() - 1);
  install_layout(this, column_of({row_of({heading(tr("Layers")), blend_, {opacity_, 1}, percent_}),
                                  {list_, 1},
                                  buttons}));
  list_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(list_, &QWidget::customContextMenuRequested, this, [this](QPoint place) {
    auto* popup = new QMenu(this);
    popup->setAttribute(Qt::WA_DeleteOnClose);
    for (QAction* action : std::as_const(menu))
      action ? popup->addAction(action) : void(popup->addSeparator());
    popup->popup(list_->viewport()->mapToGlobal(place));
  });
  connect(blend_, &QComboBox::activated, this, &LayerPanel::apply_blend);
  connect(opacity_, &QSlider::valueChanged, this, &LayerPanel::apply_opacity);
  for (const auto event :
       {&Document::artwork_changed, &Document::layer_chosen, &Document::busy_changed})
    connect(&document, event, this, &LayerPanel::update_state);
  update_state();
}

QAction* LayerPanel::add_edit(const char* name, const QString& text, const char* key,
                              const QString& help, const QString& label,
                              const Document::Change& change) {
  return menu.emplace_back(make_action(this, name, text, {key}, help,
                                       [=, this] { document_.change_slowly(label, change); }));
}

QAction* LayerPanel::add_switch(const char* name, const QString& text, const char* key,
                                const QString& help, bool Layer::* flag) {
  const auto toggle = [this, flag](bool is_on) {
    document_.change(is_on ? tr("locking") : tr("unlocking"), [&](Artwork artwork) {
      artwork.find(artwork.current)->*flag = is_on;
      return artwork;
    });
  };
  return menu.emplace_back(checkable(make_action(this, name, text, {key}, help, toggle)));
}

/// Fills the menu, and returns the actions that have a button.
QList<QAction*> LayerPanel::make_actions() {
  const auto stepping = [](bool is_raised) {
    return [is_raised](const Artwork& art) { return with_layer_stepped(art, is_raised); };
  };
  const QList<QAction*> buttons{
      add_edit("new_layer", tr("&New layer"), "Ctrl+Alt+N", tr("Add an empty layer"),
               tr("adding a layer"), with_empty_layer),
      add_edit("duplicate_layer", tr("&Duplicate"), "Ctrl+J", tr("Duplicate the layer"),
               tr("duplicating the layer"), with_layer_duplicated),
      add_edit("group_layer", tr("Put in a &group"), "Ctrl+G", tr("Put the layer in a new group"),
               tr("grouping"), with_layer_grouped),
      add_edit("merge_layer", tr("&Merge"), "Ctrl+M",
               tr("Merge the layer into the one under it, or a group into one layer"),
               tr("merging"), with_layer_merged),
      add_edit("raise_layer", tr("&Raise"), "Ctrl+]", tr("Move the layer up"),
               tr("moving the layer"), stepping(true)),
      add_edit("lower_layer", tr("Lo&wer"), "Ctrl+[", tr("Move the layer down"),
               tr("moving the layer"), stepping(false)),
      add_switch("lock_layer", tr("&Lock"), "Ctrl+/", tr("Lock the layer against changes"),
                 &Layer::is_locked),
      add_switch("lock_alpha", tr("Lock al&pha"), "/",
                 tr("Paint only where the layer has paint already"), &Layer::locks_alpha),
      add_edit("delete_layer", tr("Dele&te"), "Ctrl+Shift+Del", tr("Delete the layer"),
               tr("deleting the layer"), with_layer_removed)};
  const auto restore = [this] {
    const Artwork& artwork = document_.artwork();
    Q_EMIT settings_requested(Json::parse(artwork.find(artwork.current)->settings.toStdString()));
  };
  menu.append(
      {nullptr,
       make_action(this, "add_picture_layer", tr("Add pi&ctures as layers…"), {"Ctrl+Shift+I"},
                   tr("Put picture files on layers of their own"), [this] { add_pictures(); }),
       make_action(this, "layer_settings", tr("Restore its &settings"), {"Ctrl+Alt+U"},
                   tr("Bring back the prompt and settings that made this layer"), restore),
       make_action(this, "layer_above", tr("Choose the layer &above"), {"Alt+]"},
                   tr("Choose the layer above"), [this] { step_current(-1); }),
       make_action(this, "layer_below", tr("Choose the layer &below"), {"Alt+["},
                   tr("Choose the layer below"), [this] { step_current(1); })});
  return buttons;
}

void LayerPanel::add_pictures() {
  choose_pictures(this, tr("Add pictures as layers"), QFileDialog::ExistingFiles,
                  [this](const PictureReader& read) {
                    document_.change_slowly(tr("adding a picture"), [read](Artwork artwork) {
                      for (const PictureFile& file : read())
                        artwork = with_picture_layer(artwork, file);
                      return artwork;
                    });
                  });
}

void LayerPanel::step_current(int rows) {
  QTreeWidgetItem* current = list_->currentItem();
  if (QTreeWidgetItem* next = !current   ? nullptr
                              : rows < 0 ? list_->itemAbove(current)
                                         : list_->itemBelow(current))
    list_->setCurrentItem(next);
}

void LayerPanel::apply_blend() {
  document_.change(tr("changing the blend mode"),
                   [mode = blend_->currentData().toInt()](Artwork artwork) {
                     Layer& layer = *artwork.find(artwork.current);
                     layer.passes_through = mode == kPassThrough;
                     layer.blend = static_cast<BlendMode>(std::max(mode, 0));
                     return artwork;
                   });
}

void LayerPanel::apply_opacity() {
  Artwork artwork = document_.artwork();
  Layer& layer = *artwork.find(artwork.current);
  layer.opacity = opacity_->value() / 100.0;
  artwork.has_unsaved_strokes = true;
  document_.adjust(tr("the opacity of “%1”").arg(QString(layer.name).replace('&', "&&")),
                   {artwork});
}

void LayerPanel::update_state() {
  const Artwork& artwork = document_.artwork();
  const bool is_in_stack = !path_to(artwork.layers, artwork.current).empty();
  const Layer layer = artwork.find(artwork.current) ? *artwork.find(artwork.current) : Layer();
  const auto action = [this](const char* name) { return findChild<QAction*>(name); };
  for (QAction* each : std::as_const(menu)) {
    if (each) each->setEnabled(is_in_stack);
  }
  for (const char* name : {"new_layer", "add_picture_layer", "layer_above", "layer_below"})
    action(name)->setEnabled(!artwork.is_empty());
  action("layer_settings")->setEnabled(!layer.settings.isEmpty());
  action("lock_layer")->setEnabled(is_in_stack || artwork.current == Artwork::kMaskId);
  action("lock_layer")->setChecked(layer.is_locked);
  action("lock_alpha")->setEnabled(is_in_stack && !layer.is_group);
  action("lock_alpha")->setChecked(layer.locks_alpha);

  if (!layer.is_group && blend_->itemData(0) == kPassThrough) blend_->removeItem(0);
  if (layer.is_group && blend_->itemData(0) != kPassThrough)
    blend_->insertItem(0, tr("Pass through"), kPassThrough);
  const bool passes = layer.is_group && layer.passes_through && layer.blend == BlendMode::Normal;
  blend_->setCurrentIndex(blend_->findData(passes ? kPassThrough : static_cast<int>(layer.blend)));
  const QSignalBlocker blocker(opacity_);
  opacity_->setValue(qRound(100 * layer.opacity));
  percent_->setText(QString("%1%").arg(opacity_->value()));
  blend_->setEnabled(is_in_stack);
  opacity_->setEnabled(is_in_stack && !document_.is_busy());
}

}  // namespace overpaint
