#include "pages/gallery/board_list.h"

#include <QDropEvent>
#include <QInputDialog>
#include <QMessageBox>

namespace overpaint {
namespace {

enum BoardRole : uint16_t { kBoardIdRole = Qt::UserRole, kBoardNameRole };

}  // namespace

BoardList::BoardList(Gallery& gallery) : gallery_(gallery) {
  setObjectName("boards");
  setAccessibleName(tr("Boards"));
  setToolTip(tr("Drag results onto a board to collect them"));
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setStyleSheet("QListView::item { padding: 4px; }");
  viewport()->setAcceptDrops(true);
  connect(&gallery, &Gallery::boards_changed, this, &BoardList::fill);
  for (const auto event : {&Gallery::added, &Gallery::removed}) {
    connect(&gallery, event, this, [this] {
      if (isVisible()) fill();
    });
  }
  connect(this, &QListWidget::currentRowChanged, this, &BoardList::chosen);
}

void BoardList::showEvent(QShowEvent*) { fill(); }

void BoardList::fill() {
  const qint64 current = current_board();
  {
    const QSignalBlocker blocker(this);
    clear();
    setCurrentItem(new QListWidgetItem(tr("All results"), this));
    for (const Board& board : gallery_.boards()) {
      auto* row = new QListWidgetItem(
          tr("%1 (%2)").arg(board.name, QLocale().toString(board.results)), this);
      row->setData(kBoardIdRole, board.id);
      row->setData(kBoardNameRole, board.name);
      if (board.id == current) setCurrentItem(row);
    }
  }
  Q_EMIT chosen();
}

qint64 BoardList::current_board() const { return currentIndex().data(kBoardIdRole).toLongLong(); }

void BoardList::ask_for_name(const QString& title, const QString& present,
                             const std::function<void(const QString&)>& use) {
  auto* dialog = new QInputDialog(this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(title);
  dialog->setLabelText(tr("Name"));
  dialog->setTextValue(present);
  connect(dialog, &QInputDialog::textValueSelected, this, [use](const QString& name) {
    if (!name.simplified().isEmpty()) use(name.simplified());
  });
  dialog->open();
}

void BoardList::add_board(const QList<qint64>& ids) {
  ask_for_name(tr("New board"), "", [this, ids](const QString& name) {
    if (const qint64 board = gallery_.add_board(name)) gallery_.set_on_board(board, ids, true);
  });
}

void BoardList::rename_current() {
  ask_for_name(
      tr("Rename the board"), currentIndex().data(kBoardNameRole).toString(),
      [this, board = current_board()](const QString& name) { gallery_.rename_board(board, name); });
}

void BoardList::remove_current() {
  auto* question = new QMessageBox(QMessageBox::Question, tr("Delete the board"),
                                   tr("Delete the board “%1”? Its results stay in the gallery.")
                                       .arg(currentIndex().data(kBoardNameRole).toString()),
                                   QMessageBox::Yes | QMessageBox::No, this);
  question->setTextFormat(Qt::PlainText);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QDialog::finished, this, [this, board = current_board()](int answer) {
    if (answer == QMessageBox::Yes) gallery_.remove_board(board);
  });
  question->open();
}

qint64 BoardList::board_at(const QDropEvent& event) const {
  return indexAt(event.position().toPoint()).data(kBoardIdRole).toLongLong();
}

void BoardList::dragEnterEvent(QDragEnterEvent* event) {
  event->setAccepted(event->source() == drag_source);
}

void BoardList::dragMoveEvent(QDragMoveEvent* event) { event->setAccepted(board_at(*event) != 0); }

void BoardList::dropEvent(QDropEvent* event) {
  if (const qint64 board = board_at(*event)) Q_EMIT results_dropped(board);
}

}  // namespace overpaint
