#include "window/main_window.h"

#include <QMenuBar>
#include <QTabWidget>

#include "graphs/graphs_page.h"
#include "models/models_page.h"
#include "paint/input_panel.h"
#include "paint/job_bar.h"
#include "paint/paint_page.h"
#include "paint/result_panel.h"
#include "window/preferences.h"

namespace overpaint {

MainWindow::MainWindow(const QStringList& engine_command, Preferences& preferences)
    : session_(engine_command, preferences),
      pages_(new QTabWidget),
      paint_(new PaintPage(session_)) {
  setWindowTitle("Overpaint");
  add_pages();
  add_menus();
  if (!restoreGeometry(preferences.geometry())) resize(1280, 720);
}

MainWindow::~MainWindow() { delete pages_; }

void MainWindow::open(const QString& picture) { paint_->input->open(picture); }

void MainWindow::closeEvent(QCloseEvent*) { session_.preferences.set_geometry(saveGeometry()); }

void MainWindow::add_pages() {
  auto* models = new ModelsPage(session_);
  pages_->setObjectName("pages");
  pages_->setDocumentMode(true);
  pages_->addTab(paint_, tr("Paint"));
  pages_->addTab(models, tr("Models"));
  pages_->addTab(new GraphsPage(session_), tr("Graphs"));
  setCentralWidget(pages_);

  const auto show_paint = [this] { pages_->setCurrentWidget(paint_); };
  connect(&session_, &Session::words_wanted, this, show_paint);
  connect(paint_, &PaintPage::failed, this, show_paint);
  connect(paint_, &PaintPage::folder_wanted, this, [this, models] {
    pages_->setCurrentWidget(models);
    models->add_folder();
  });
}

void MainWindow::add_menus() {
  QMenu* file = menuBar()->addMenu(tr("&File"));
  file->addActions({paint_->input->open_action, paint_->result->save_action});
  file->addSeparator();
  file->addAction(tr("&Quit"), {"Ctrl+Q"}, this, &QWidget::close);
  menuBar()
      ->addMenu(tr("&Edit"))
      ->addActions({paint_->input->paste_action, paint_->input->remove_action,
                    paint_->result->reuse_action});
  QMenu* view = menuBar()->addMenu(tr("&View"));
  for (int page = 0; page < pages_->count(); ++page) {
    view->addAction(pages_->tabText(page), {QString("Ctrl+%1").arg(page + 1)}, this,
                    [this, page] { pages_->setCurrentIndex(page); });
  }
  menuBar()
      ->addMenu(tr("&Run"))
      ->addActions({paint_->job_bar->generate_action, paint_->job_bar->cancel_action});
}

}  // namespace overpaint
