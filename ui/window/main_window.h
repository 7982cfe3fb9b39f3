#pragma once

#include <QMainWindow>

#include "state/session.h"

class QLabel;

namespace overpaint {

class Banner;
class GalleryPage;
class PaintPage;
class Preferences;
class ResultActions;
class SettingsPage;
class TrashNotice;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(EngineClient& engine, Preferences& preferences);
  /// The pages go first, since they use the session.
  ~MainWindow() override;

  /// A picture or a project.
  void open(const QString& path);
  Session& session() { return session_; }
  const EngineClient& engine() const { return session_.engine; }

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void add_pages();
  void connect_pages();
  void add_menus();
  /// A null action stands for a separator. With a page, each action also brings that forward.
  void add_menu(const QString& title, const QList<QAction*>& actions, QWidget* page = nullptr);
  QList<QAction*> make_view_actions();
  void update_title();
  void announce(const QString& text);
  /// Shows it on whichever page is in front.
  void show_error(const QString& cause);

  Session session_;
  QTabWidget* pages_;
  QLabel* news_;
  /// For the pages that have no banner for errors from elsewhere.
  Banner* errors_;
  ResultActions* result_actions_;
  PaintPage* paint_;
  GalleryPage* gallery_;
  SettingsPage* settings_;
  TrashNotice* trash_;
  QTimer news_timer_;
  bool has_warned_of_loss_ = false;
};

}  // namespace overpaint
