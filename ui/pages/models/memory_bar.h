#pragma once

#include <QWidget>

#include "protocol/replies.h"

namespace overpaint {

/// The colour of the component at that place in the engine's list.
QColor component_colour(int index);

/// One device's memory: a thin bar for all of it, and under it Overpaint's share at full width,
/// divided by component.
class MemoryBar : public QWidget {
  Q_OBJECT

 public:
  struct Part {
    QString name;
    int64_t bytes = 0;
    QColor colour = {};
    /// The place in the engine's list; -1 for what is not a component.
    int component = -1;
  };

  explicit MemoryBar(const QString& name);

  /// Shows the components whose state is `state`.
  void show_status(const reply::Status& status, const reply::Status::Memory& memory,
                   const char* state);
  /// The components and the rest of Overpaint's memory.
  const QList<Part>& parts() const { return parts_; }
  /// Overpaint's memory, that of other programs, and what is free.
  const QList<Part>& shares() const { return shares_; }
  QRect place_of(int part) const;

 Q_SIGNALS:
  void menu_requested(int component, QPoint global_position);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  const Part* part_at(QPoint point) const;

  QString title_;
  QList<Part> parts_;
  QList<Part> shares_;
};

}  // namespace overpaint
