#include "pages/paint/mask_actions.h"

#include "base/errors.h"
#include "layers/compositor.h"
#include "state/document/layer_edits.h"
#include "widgets/actions.h"
#include "widgets/parts.h"
#include "widgets/picture_sources.h"

namespace overpaint {

MaskActions::MaskActions(Document& document, Canvas& canvas)
    : QObject(&canvas),
      amount(spin_box("mask_amount", tr("By how much the selection is grown, shrunk or feathered"),
                      1, 500)),
      invert_action(make_action(this, "invert_mask", tr("&Invert the mask"), {"Ctrl+I"},
                                tr("Repaint what was kept, and keep what was marked"),
                                [this] {
                                  change_mask(tr("inverting the mask"), [](const Artwork& art) {
                                    return inverted_mask(art.selection(), art.frame | art.area());
                                  });
                                })),
      clear_action(make_action(this, "clear_mask", tr("Cle&ar the mask"), {"Ctrl+Shift+A"},
                               tr("Select nothing, so that the whole picture is repainted"),
                               [this] {
                                 document_.change(tr("clearing the mask"), [](const Artwork& art) {
                                   return art.with_selection(TiledImage::empty_mask());
                                 });
                               })),
      grow_action(make_action(this, "grow_mask", tr("&Grow"), {"Ctrl+Alt+G"},
                              tr("Move the selection's edge outwards"), [this] { grow(1); })),
      shrink_action(make_action(this, "shrink_mask", tr("&Shrink"), {"Ctrl+Alt+H"},
                                tr("Move the selection's edge inwards"), [this] { grow(-1); })),
      feather_action(make_action(this, "feather_mask", tr("&Feather"), {"Shift+F6"},
                                 tr("Give the selection a soft edge"), [this] { feather(); })),
      remove_action(
          make_action(this, "remove_object", tr("&Remove the object"), {"Ctrl+Alt+R"},
                      tr("Paint what is selected out of the picture, from its surroundings"))),
      document_(document),
      canvas_(canvas) {
  amount->setValue(8);
  amount->setPrefix(tr("by "));
  amount->setSuffix(" px");
  const auto mask_transparency = [this] {
    change_mask(tr("masking"), [](const Artwork& art) {
      TiledImage part = transparent_part(art.picture(), art.frame.topLeft());
      if (part.is_blank()) throw InputError("The picture has no transparent part.");
      return part;
    });
  };
  sources_ = {
      make_action(this, "mask_transparency", tr("Mask the &transparent part"), {"Ctrl+Alt+M"},
                  tr("Select what the visible layers leave empty"), mask_transparency),
      make_action(this, "mask_from_file", tr("Mask from a fi&le…"), {"Ctrl+Alt+O"},
                  tr("Take a mask's file, in which white is repainted"),
                  [this] { choose_file(); })};
  pixel_actions_ = {
      make_action(this, "fill_selection", tr("Fill with the c&olour"), {"Ctrl+Alt+F"},
                  tr("Paint the selection on the current layer"),
                  [this] { paint_selection(false); }),
      make_action(this, "erase_selection", tr("&Erase from the layer"), {"Ctrl+Alt+X"},
                  tr("Make the selected part of the current layer transparent"),
                  [this] { paint_selection(true); }),
      make_action(this, "copy_to_layer", tr("&Copy to a new layer"), {"Ctrl+Shift+J"},
                  tr("Put the selected part of the picture on a layer of its own"),
                  [this] { copy_to_layer(); })};
  for (const auto event :
       {&Document::artwork_changed, &Document::busy_changed, &Document::layer_chosen})
    connect(&document, event, this, &MaskActions::update_state);
  update_state();
}

QList<QAction*> MaskActions::menu() const {
  const QList<QAction*> gap{nullptr};
  return QList{invert_action, clear_action, grow_action, shrink_action, feather_action} + gap +
         sources_ + gap + QList{remove_action} + pixel_actions_;
}

void MaskActions::change_mask(const QString& label,
                              const std::function<TiledImage(const Artwork&)>& make) {
  document_.change_slowly(label,
                          [make](const Artwork& art) { return art.with_selection(make(art)); });
}

void MaskActions::grow(int direction) {
  amount->interpretText();
  change_mask(direction > 0 ? tr("growing the mask") : tr("shrinking the mask"),
              [pixels = direction * amount->value()](const Artwork& art) {
                return grown(art.selection(), pixels, art.frame | art.area());
              });
}

void MaskActions::feather() {
  amount->interpretText();
  change_mask(tr("feathering the mask"), [radius = amount->value()](const Artwork& art) {
    return feathered(art.selection(), radius);
  });
}

void MaskActions::choose_file() {
  choose_pictures(&canvas_, tr("Choose a mask"), QFileDialog::ExistingFile,
                  [this](const PictureReader& read) {
                    document_.change_slowly(tr("masking"), [read](const Artwork& art) {
                      return art.with_mask_from(read().front());
                    });
                  });
}

void MaskActions::paint_selection(bool erases) {
  Paint paint = canvas_.options().brush.paint;
  if (erases) paint = {.erases = true};
  document_.change_slowly(erases ? tr("erasing") : tr("filling"), [paint](const Artwork& art) {
    return art.with_paint(art.mask.pixels, paint);
  });
}

void MaskActions::copy_to_layer() {
  document_.change_slowly(tr("copying to a layer"), [](const Artwork& art) {
    const QRect bounds = art.mask.pixels.bounds();
    const TiledImage part =
        masked_part(TiledImage(composite(art.layers, bounds), bounds.topLeft()), art.mask.pixels);
    return with_layer_on_top(art.with_mask_cleared(),
                             {.name = unused_layer_name(art, tr("Copy")), .pixels = part});
  });
}

void MaskActions::update_state() {
  const Artwork& artwork = document_.artwork();
  const bool can_edit = !artwork.is_empty() && !document_.is_busy();
  for (QAction* action : sources_ + QList{invert_action}) action->setEnabled(can_edit);
  for (QAction* action : {clear_action, grow_action, shrink_action, feather_action})
    action->setEnabled(can_edit && !artwork.selection().is_blank());
  for (QAction* action : pixel_actions_ + QList{remove_action})
    action->setEnabled(can_edit && artwork.has_mask());
}

}  // namespace overpaint
