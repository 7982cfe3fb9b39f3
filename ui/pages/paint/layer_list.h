#pragma once

#include <QTreeWidget>

#include "state/document/guides.h"
#include "state/document/layer_edits.h"

namespace overpaint {

/// Lists the mask, the pictures of the controls and references, and then the layers from the top. A
/// row's check box shows its layer, a double click renames it, and a drag moves it.
class LayerList : public QTreeWidget {
  Q_OBJECT

 public:
  LayerList(Document& document, GuideEditor& guides);

 protected:
  void dropEvent(QDropEvent* event) override;
  /// The keys of the tools are not taken for a search among the rows.
  void keyboardSearch(const QString&) override {}

 private:
  void show_document();
  void show_guides(int& row);
  void show_layers(const Layers& layers, QTreeWidgetItem& parent, int first_row);
  void show_layer(const Layer& layer, QTreeWidgetItem& item);
  void choose(const QTreeWidgetItem* item);
  void apply(const QTreeWidgetItem* item);

  Document& document_;
  GuideEditor& guides_;
  bool is_being_set_ = false;
};

}  // namespace overpaint
