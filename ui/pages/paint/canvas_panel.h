#pragma once

#include <QWidget>

#include "widgets/canvas/canvas.h"

class QActionGroup;
class QBoxLayout;
class QLabel;

namespace overpaint {

class MaskActions;
class Preferences;
class ToolOptionsBar;

/// The canvas with its tools, and the edits that apply to all of it.
class CanvasPanel : public QWidget {
  Q_OBJECT

 public:
  CanvasPanel(Document& document, Preferences& preferences, const QList<QAction*>& file_actions);

  void add_view_actions(const QList<QAction*>& actions);

  Canvas* const canvas;
  MaskActions* const mask;
  QAction* const reframe_action;
  QAction* const clear_box_action;
  /// The page lays this out, since it needs more width than the canvas may have.
  ToolOptionsBar* const options;
  /// The actions for the window's menus. A null action adds a gap.
  QList<QAction*> undo_actions;
  QList<QAction*> tool_actions;

 Q_SIGNALS:
  /// The name is that of the tool's action.
  void tool_chosen(const QString& name);

 private:
  template <class Kind, class... Arguments>
  void add_tool(const char* name, const QString& text, const char* key, const QString& help,
                Arguments... arguments);
  void make_tools();
  void make_brush_actions();
  QLayout* make_toolbox() const;
  void choose_colour();
  void apply_options();
  void reframe(const QRect& frame);
  void update_state();

  Document& document_;
  QActionGroup* tools_;
  QAction* colour_action_ = nullptr;
  QLabel* caption_;
  QBoxLayout* header_ = nullptr;
};

}  // namespace overpaint
