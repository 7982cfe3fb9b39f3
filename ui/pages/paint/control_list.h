#pragma once

#include <QListWidget>

#include "state/document/control_edits.h"

namespace overpaint {

/// Lists a document's controls, each with a thumbnail of its picture or its mask.
class ControlListView : public QListWidget {
  Q_OBJECT

 public:
  ControlListView();

  /// The same row stays current, or else the last one. It emits no signal.
  void show_controls(const ControlSettings& controls);
  std::optional<ControlPlace> current_place() const;
  void choose(ControlPlace place);

 private:
  void load_thumbnail(const PictureFile& picture);

  std::vector<ControlPlace> places_;
  /// The picture of each row; null if it has none.
  std::vector<Blob> pictures_;
};

}  // namespace overpaint
