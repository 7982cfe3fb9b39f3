#pragma once

#include <QListWidget>

#include "state/gallery/gallery.h"

namespace overpaint {

/// All results, and then each board. Results that are dropped on a board join it.
class BoardList : public QListWidget {
  Q_OBJECT

 public:
  explicit BoardList(Gallery& gallery);

  /// Returns 0 while all results are shown.
  qint64 current_board() const;
  /// Asks for a name, and puts the results on the board of that name.
  void add_board(const QList<qint64>& ids = {});
  void rename_current();
  void remove_current();

  /// The view whose drags are taken.
  const QObject* drag_source = nullptr;

 Q_SIGNALS:
  void chosen();
  void results_dropped(qint64 board);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  void fill();
  qint64 board_at(const QDropEvent& event) const;
  void ask_for_name(const QString& title, const QString& present,
                    const std::function<void(const QString&)>& use);

  Gallery& gallery_;
};

}  // namespace overpaint
