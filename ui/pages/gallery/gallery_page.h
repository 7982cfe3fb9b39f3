#pragma once

#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;
class QMenu;
class QPlainTextEdit;
class QPushButton;

namespace overpaint {

class Banner;
class BoardList;
class ResultActions;
class ResultView;
class Session;
class ThumbnailView;

/// Every result that was ever made, and the chosen one with its settings.
class GalleryPage : public QWidget {
  Q_OBJECT

 public:
  GalleryPage(Session& session, ResultActions& actions);

  void start_search();

  Banner* const errors;
  QAction* const view_action;
  QAction* const compare_action;

 Q_SIGNALS:
  void paint_requested();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_boards();
  QLayout* make_search_row();
  QWidget* make_details();
  void fill_board_menu(QMenu& menu);
  void view_large();
  void compare_two();
  void search();
  void show_current();
  void update_actions();

  Session& session_;
  ResultActions& actions_;
  QLineEdit* words_;
  QPushButton* only_starred_;
  QLabel* count_;
  QLabel* hint_ = nullptr;
  BoardList* boards_;
  ThumbnailView* grid_;
  ResultView* view_;
  QPlainTextEdit* details_;
  QTimer search_timer_;
};

}  // namespace overpaint
