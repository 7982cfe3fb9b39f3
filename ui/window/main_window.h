#pragma once

#include <QMainWindow>

#include "state/session.h"

class QStackedWidget;

namespace overpaint {

class Banner;
class GalleryPage;
class PageBar;
class PaintPage;
class ResultActions;
class SettingsPage;
class TrashNotice;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(EngineClient& engine, Preferences& preferences);
  /// Deletes the pages first, since they use the session.
  ~MainWindow() override;

  /// Opens a picture or a project.
  void open(const QString& path);
  Session& session() { return session_; }
  const EngineClient& engine() const { return session_.engine; }

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void add_pages();
  void link_pages();
  void connect_pages();
  void add_menus();
  /// A null action adds a separator. If a page is given, each action also switches to it.
  void add_menu(const QString& title, const QList<QAction*>& actions, QWidget* page = nullptr);
  QList<QAction*> make_view_actions();
  QAction* make_recent_menu();
  void update_title();
  void show_status(const QString& text);
  /// Shows the error on the current page.
  void show_error(const QString& cause);

  Session session_;
  QStackedWidget* pages_;
  PageBar* bar_ = nullptr;
  /// Confirms what was saved, for a few seconds.
  Banner* status_;
  /// Shows errors while the current page has no banner for them.
  Banner* errors_;
  ResultActions* result_actions_;
  PaintPage* paint_;
  GalleryPage* gallery_;
  SettingsPage* settings_;
  TrashNotice* trash_;
  QTimer status_timer_;
  bool has_warned_of_loss_ = false;
};

}  // namespace overpaint
