#pragma once

#include <QWidget>

#include "widgets/canvas/canvas.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;

namespace overpaint {

class MaskActions;
class NumberEditor;
class Preferences;
struct Setting;

/// One row with the settings of the chosen tool.
class ToolOptionsBar : public QWidget {
  Q_OBJECT

 public:
  ToolOptionsBar(Preferences& preferences, const MaskActions& mask, QAction* clear_box);

  /// Shows what applies to the tool of that action, or else the action's help.
  void show_tool(const QAction& tool);
  void set_colour(const QColor& colour);
  QColor colour() const { return colour_; }
  void resize_brush(double factor, int nudge);
  /// Throws InputError if the brush's file cannot be read.
  ToolOptions options() const;

 Q_SIGNALS:
  void changed();

 private:
  NumberEditor* add_number(const Setting& setting, const QString& label, double slider_most,
                           double fallback, const QStringList& tools);
  void add(QWidget* widget, const QStringList& tools);
  void add_brush_kinds();

  Preferences& preferences_;
  QBoxLayout* row_;
  /// Each widget, and the names of the tools that it is for.
  QList<std::pair<QWidget*, QStringList>> parts_;
  QLabel* help_;
  QComboBox* kind_;
  QComboBox* combine_;
  QCheckBox* inside_mask_;
  NumberEditor* diameter_ = nullptr;
  NumberEditor* softness_ = nullptr;
  NumberEditor* opacity_ = nullptr;
  NumberEditor* tolerance_ = nullptr;
  QColor colour_;
};

}  // namespace overpaint
