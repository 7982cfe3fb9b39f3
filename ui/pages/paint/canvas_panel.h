#pragma once

#include <QWidget>

#include "widgets/canvas/canvas.h"

class QLabel;
class QBoxLayout;

namespace overpaint {

class NumberEditor;
class Preferences;

/// The canvas with its tools, and the edits that apply to all of it.
class CanvasPanel : public QWidget {
  Q_OBJECT

 public:
  CanvasPanel(Document& document, Preferences& preferences, const QList<QAction*>& file_actions);

  void add_view_actions(const QList<QAction*>& actions);

  Canvas* const canvas;
  /// The actions for the window's menus. A null action adds a gap.
  QList<QAction*> undo_actions;
  QList<QAction*> tool_actions;
  QList<QAction*> edit_actions;

 private:
  void make_tools();
  void make_edits();
  QLayout* make_brush_row();
  void choose_colour();
  void set_colour(const QColor& colour);
  void update_brush();
  void reframe(const QRect& frame);
  void update_state();

  Document& document_;
  Preferences& preferences_;
  NumberEditor* diameter_ = nullptr;
  NumberEditor* softness_ = nullptr;
  QAction* colour_action_ = nullptr;
  QLabel* caption_;
  QBoxLayout* header_ = nullptr;
  QColor colour_;
};

}  // namespace overpaint
