#pragma once

#include <QWidget>

#include "state/document/guides.h"

class QComboBox;
class QLabel;
class QSlider;
class QTreeWidget;

namespace overpaint {

/// The list of layers, with the current layer's blending and the commands that change the stack.
class LayerPanel : public QWidget {
  Q_OBJECT

 public:
  LayerPanel(Document& document, GuideEditor& guides);

  /// The entries of the Layer menu. A null action adds a gap.
  QList<QAction*> menu;

 Q_SIGNALS:
  /// The user wants the settings that the current layer was generated with.
  void settings_requested(const overpaint::Json& settings);

 private:
  QAction* add_edit(const char* name, const QString& text, const char* key, const QString& help,
                    const QString& label, const Document::Change& change);
  QAction* add_switch(const char* name, const QString& text, const char* key, const QString& help,
                      bool Layer::* flag);
  QList<QAction*> make_actions();
  void add_pictures();
  void step_current(int rows);
  void apply_blend();
  void apply_opacity();
  void update_state();

  Document& document_;
  QTreeWidget* list_;
  QComboBox* blend_;
  QSlider* opacity_;
  QLabel* percent_;
};

}  // namespace overpaint
