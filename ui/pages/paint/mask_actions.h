#pragma once

#include <QAction>
#include <QSpinBox>

#include "widgets/canvas/canvas.h"

namespace overpaint {

/// The commands that change the mask, which is also the selection, or that act on what it marks.
class MaskActions : public QObject {
  Q_OBJECT

 public:
  MaskActions(Document& document, Canvas& canvas);

  /// The entries of the Mask menu. A null action adds a gap.
  QList<QAction*> menu() const;

  /// By how many pixels the mask is grown, shrunk or feathered.
  QSpinBox* const amount;
  QAction* const invert_action;
  QAction* const clear_action;
  QAction* const grow_action;
  QAction* const shrink_action;
  QAction* const feather_action;
  /// The page connects this one, since it starts a job.
  QAction* const remove_action;

 private:
  void change_mask(const QString& label, const std::function<TiledImage(const Artwork&)>& make);
  void grow(int direction);
  void feather();
  void choose_file();
  void paint_selection(bool erases);
  void copy_to_layer();
  void update_state();

  Document& document_;
  Canvas& canvas_;
  QList<QAction*> sources_;
  QList<QAction*> pixel_actions_;
};

}  // namespace overpaint
