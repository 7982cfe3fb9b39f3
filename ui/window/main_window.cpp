#include "window/main_window.h"

#include <QMenuBar>

#include "paint/input_panel.h"
#include "paint/job_bar.h"
#include "paint/paint_page.h"
#include "paint/result_panel.h"
#include "window/preferences.h"

namespace overpaint {

MainWindow::MainWindow(const QStringList& engine_command, Preferences& preferences)
    : preferences_(preferences),
      engine_(engine_command),
      paint_(new PaintPage(engine_, preferences)) {
  setWindowTitle("Overpaint");
  setCentralWidget(paint_);
  add_menus();
  if (!restoreGeometry(preferences.geometry())) resize(1280, 680);
}

void MainWindow::open(const QString& picture) { paint_->input->open(picture); }

void MainWindow::closeEvent(QCloseEvent*) { preferences_.set_geometry(saveGeometry()); }

void MainWindow::add_menus() {
  QMenu* file = menuBar()->addMenu(tr("&File"));
  file->addActions({paint_->input->open_action, paint_->result->save_action});
  file->addSeparator();
  file->addAction(tr("&Quit"), {"Ctrl+Q"}, this, &QWidget::close);
  menuBar()
      ->addMenu(tr("&Edit"))
      ->addActions({paint_->input->paste_action, paint_->input->remove_action,
                    paint_->result->reuse_action});
  menuBar()
      ->addMenu(tr("&Run"))
      ->addActions({paint_->job_bar->generate_action, paint_->job_bar->cancel_action});
}

}  // namespace overpaint
