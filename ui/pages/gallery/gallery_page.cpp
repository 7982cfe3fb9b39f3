#include "pages/gallery/gallery_page.h"

#include <QLineEdit>
#include <QSlider>

#include "pages/gallery/board_list.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/banner.h"
#include "widgets/canvas/result_view.h"
#include "widgets/empty_state.h"
#include "widgets/icons.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"
#include "widgets/picture_viewer.h"
#include "widgets/result_actions.h"
#include "widgets/result_details.h"
#include "widgets/splitter.h"
#include "widgets/thumbnail_view.h"

namespace overpaint {
namespace {

constexpr int kUsualThumbnailSide = 150;

}  // namespace

GalleryPage::GalleryPage(Session& session, ResultActions& actions)
    : errors(new Banner(Banner::Tone::Error, "gallery_errors")),
      view_action(make_action(this, "view_large", tr("View &large"), {"F3"},
                              tr("Show the result in a large view"), [this] { view_large(); })),
      compare_action(make_action(this, "compare_two", tr("Compare &two results"), {"Shift+F3"},
                                 tr("Select two results in the gallery, and see them side by side"),
                                 [this] { compare_two(); })),
      session_(session),
      actions_(actions),
      words_(line_edit(
          "gallery_search",
          tr("Every word must match. Narrow one with model:, seed: or date:, as in date:2026-12"),
          tr("Search by prompt, model, seed or date"))),
      only_starred_(button("only_starred", tr("Starred"), tr("Show only the starred results"),
                           [this] { search(); })),
      count_(muted_paragraph("gallery_count")),
      boards_(new BoardList(session.gallery)),
      grid_(new ThumbnailView("gallery", session.gallery, ThumbnailView::Shape::Grid,
                              kUsualThumbnailSide)),
      view_(new ResultView("gallery_picture", tr("Choose a result to see it here."))),
      details_(read_only_text("gallery_details", tr("The settings that made this result"))) {
  QPushButton* paint = button("gallery_paint", tr("Go to Paint"), tr("Make a picture"),
                              [this] { Q_EMIT paint_requested(); });
  hint_ = show_while_empty(grid_, "", {paint});
  QWidget* panes =
      remembered_splitter("gallery_split", session.preferences, {{grid_, 2}, {make_details(), 1}});
  install_layout(this,
                 row_of({make_boards(), Gap{4}, {column_of({make_search_row(), {panes, 1}}), 1}}),
                 kPageMargins);
  new NoticeArea(this, panes, {errors});

  auto* boards = new QMenu(tr("&Board"), this);
  connect(boards, &QMenu::aboutToShow, this, [this, boards] { fill_board_menu(*boards); });
  grid_->sharing->actions = view_->sharing->actions =
      QList{view_action, compare_action, boards->menuAction()} + actions.menu();

  search_timer_.setSingleShot(true);
  search_timer_.setInterval(120);
  connect(&search_timer_, &QTimer::timeout, this, &GalleryPage::search);
  connect(words_, &QLineEdit::textChanged, &search_timer_, qOverload<>(&QTimer::start));
  for (const auto event : {&Gallery::added, &Gallery::removed})
    connect(&session.gallery, event, &search_timer_, qOverload<>(&QTimer::start));
  connect(grid_, &ThumbnailView::chosen, this, &GalleryPage::show_current);
  connect(grid_, &ThumbnailView::activated, actions.reuse, &QAction::trigger);
  connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &GalleryPage::update_actions, Qt::QueuedConnection);
  connect(view_, &ResultView::shown, this, &GalleryPage::update_actions);
  connect(view_, &ResultView::failed, errors, &Banner::say);
  update_actions();
}

void GalleryPage::start_search() {
  words_->setFocus();
  words_->selectAll();
}

void GalleryPage::showEvent(QShowEvent*) {
  QTimer::singleShot(0, this, &GalleryPage::search);
  update_actions();
}

QWidget* GalleryPage::make_boards() {
  QPushButton* rename = button("rename_board", tr("Rename…"), tr("Give this board another name"),
                               [this] { boards_->rename_current(); });
  QPushButton* remove =
      button("delete_board", tr("Delete…"), tr("Delete this board, and keep its results"),
             [this] { boards_->remove_current(); });
  QPushButton* add = button("new_board", tr("New board…"), tr("Start a collection of results"),
                            [this] { boards_->add_board(); });
  boards_->drag_source = grid_;
  connect(boards_, &BoardList::chosen, this, [=, this] {
    for (QPushButton* each : {rename, remove}) each->setEnabled(boards_->current_board() != 0);
    search();
  });
  connect(boards_, &BoardList::results_dropped, this, [this](qint64 board) {
    session_.gallery.set_on_board(board, grid_->selected_ids(), true);
  });
  QWidget* pane =
      install_layout(new QWidget, column_of({{boards_, 1}, add, row_of({rename, remove})}));
  pane->setFixedWidth(pane->minimumSizeHint().width());
  return pane;
}

QLayout* GalleryPage::make_search_row() {
  words_->setClearButtonEnabled(true);
  only_starred_->setCheckable(true);
  only_starred_->setIcon(icon_named("star"));
  count_->setWordWrap(false);
  auto* side = make_widget<QSlider>("thumbnail_size", tr("The size of the thumbnails"));
  side->setOrientation(Qt::Horizontal);
  side->setRange(70, 260);
  side->setSingleStep(10);
  side->setFixedWidth(110);
  side->setValue(kUsualThumbnailSide);
  connect(side, &QSlider::valueChanged, this, [this](int pixels) {
    grid_->set_side(pixels);
    session_.preferences.set_number("thumbnail_size", pixels);
  });
  side->setValue(qRound(session_.preferences.number("thumbnail_size", kUsualThumbnailSide)));
  return row_of({{words_, 1}, only_starred_, Gap{8}, count_, Gap{8}, new QLabel(tr("Size")), side});
}

QWidget* GalleryPage::make_details() {
  details_->setFrameShape(QFrame::NoFrame);
  details_->setPlaceholderText(tr("Its prompt, model, seed and other settings appear here."));
  QPushButton* board = menu_button("add_to_board", tr("Board"),
                                   tr("Put the selected results on a board, or take them off"));
  connect(board->menu(), &QMenu::aboutToShow, this,
          [this, board] { fill_board_menu(*board->menu()); });
  board->setEnabled(actions_.star->isEnabled());
  connect(actions_.star, &QAction::enabledChanged, board, &QWidget::setEnabled);
  QLayout* views =
      row_of({text_button(view_action), text_button(labelled(compare_action, tr("Compare two"))),
              board, nullptr});
  return install_layout(
      new QWidget,
      column_of({{view_, 3}, views, labelled_buttons(actions_.menu(), 6), {details_, 2}}));
}

void GalleryPage::fill_board_menu(QMenu& menu) {
  menu.clear();
  const QList<qint64> ids = grid_->selected_ids();
  const qint64 shown = boards_->current_board();
  for (const Board& board : session_.gallery.boards()) {
    const QString text = board.id == shown ? tr("Take off “%1”") : tr("Add to “%1”");
    menu.addAction(text.arg(without_mnemonic(board.name)), this,
                   [=, this] { session_.gallery.set_on_board(board.id, ids, board.id != shown); });
  }
  menu.addAction(tr("Add to a new board…"), this, [this, ids] { boards_->add_board(ids); });
}

void GalleryPage::view_large() {
  const auto step = [this](int places) {
    if (const qint64 id = grid_->results->ids().value(grid_->currentIndex().row() + places))
      grid_->select(id);
    return session_.gallery.find(grid_->current_id());
  };
  if (const std::optional<GalleryEntry> entry = session_.gallery.find(grid_->current_id()))
    (new PictureViewer(session_, {*entry}, step, this))->open();
}

void GalleryPage::compare_two() {
  QList<GalleryEntry> entries;
  for (const qint64 id : grid_->selected_ids()) {
    if (const std::optional<GalleryEntry> entry = session_.gallery.find(id)) entries.append(*entry);
  }
  if (entries.size() == 2) (new PictureViewer(session_, entries, {}, this))->open();
}

void GalleryPage::search() {
  if (!isVisible()) return;
  const qint64 current = grid_->current_id();
  const FoundResults found =
      session_.gallery.search(words_->text(), only_starred_->isChecked(), boards_->current_board());
  const QList<qint64>& ids = found.ids;
  if (!words_->text().isEmpty() || only_starred_->isChecked()) {
    hint_->setText(tr("No result matches."));
  } else {
    hint_->setText(
        boards_->current_board() != 0
            ? tr("This board is empty. Drag results onto it from All results.")
            : tr("Every picture that you generate is kept here, with its settings and its input."));
  }
  count_->setText(count_text(ids.size(), tr("1 result"), tr("%L1 results")));
  if (ids == grid_->results->ids()) return;
  grid_->results->set_results(found);
  grid_->select(ids.contains(current) ? current : ids.value(0));
}

void GalleryPage::show_current() {
  const std::optional<GalleryEntry> entry = session_.gallery.find(grid_->current_id());
  errors->clear();
  view_->show_entry(entry);
  details_->clear();
  if (!entry) return;
  details_->appendHtml(result_details(*entry));
  details_->moveCursor(QTextCursor::Start);
}

void GalleryPage::update_actions() {
  view_action->setEnabled(grid_->current_id() != 0);
  compare_action->setEnabled(grid_->selected_ids().size() == 2);
  if (isVisible()) actions_.set_result(view_->result(), grid_->selected_ids());
}

}  // namespace overpaint
