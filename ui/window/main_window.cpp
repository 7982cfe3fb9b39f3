#include "window/main_window.h"

#include <QCloseEvent>
#include <QCoreApplication>
#include <QMenuBar>
#include <QStackedWidget>

#include "base/errors.h"
#include "pages/batch/batch_page.h"
#include "pages/embeddings/embeddings_page.h"
#include "pages/gallery/gallery_page.h"
#include "pages/graphs/graphs_page.h"
#include "pages/models/models_page.h"
#include "pages/paint/canvas_panel.h"
#include "pages/paint/controls.h"
#include "pages/paint/document_files.h"
#include "pages/paint/job_bar.h"
#include "pages/paint/layer_panel.h"
#include "pages/paint/mask_actions.h"
#include "pages/paint/model_opener.h"
#include "pages/paint/paint_page.h"
#include "pages/paint/picture_exporter.h"
#include "pages/paint/project_saver.h"
#include "pages/paint/result_panel.h"
#include "pages/paint/staging.h"
#include "pages/queue/queue_page.h"
#include "pages/settings/settings_page.h"
#include "pages/training/training_page.h"
#include "state/background.h"
#include "state/queue/queue_runner.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/banner.h"
#include "widgets/editor_keys.h"
#include "widgets/fields/seed_editor.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"
#include "widgets/result_actions.h"
#include "window/activity.h"
#include "window/command_palette.h"
#include "window/help.h"
#include "window/page_bar.h"
#include "window/trash_notice.h"

namespace overpaint {
namespace {

/// Gives each input field an accessible name, since it has no text for a screen reader.
void name_fields(const QWidget& window) {
  for (QWidget* field : window.findChildren<QWidget*>()) {
    if (qobject_cast<QAbstractButton*>(field) || !field->accessibleName().isEmpty()) continue;
    if (field->focusPolicy() != Qt::NoFocus)
      field->setAccessibleName(field->toolTip().isEmpty() ? field->objectName() : field->toolTip());
  }
}

}  // namespace

MainWindow::MainWindow(EngineClient& engine, Preferences& preferences)
    : session_(engine, preferences),
      pages_(make_widget<QStackedWidget>("pages")),
      status_(new Banner(Banner::Tone::Success, "news")),
      errors_(new Banner(Banner::Tone::Error, "window_errors")),
      result_actions_(new ResultActions(session_, this)),
      paint_(new PaintPage(session_, *result_actions_)),
      gallery_(new GalleryPage(session_, *result_actions_)),
      settings_(new SettingsPage(session_)),
      trash_(new TrashNotice(session_.gallery, *paint_->document)) {
  session_.setParent(this);
  setWindowTitle("Overpaint");
  add_pages();
  link_pages();
  connect_pages();
  add_menus();
  new EditorKeys(*this);
  name_fields(*this);
  paint_->canvas->canvas->setFocus();
  if (!restoreGeometry(preferences.geometry())) resize(1340, 700);
  if (!session_.gallery.problem().isEmpty()) {
    show_error(tr("%1 Results are still saved, but the gallery will not list them next time.")
                   .arg(session_.gallery.problem()));
  }
}

MainWindow::~MainWindow() {
  // A field that lost the focus later would signal to a parent that is half destroyed.
  if (QWidget* field = focusWidget()) field->clearFocus();
  delete centralWidget();
}

void MainWindow::open(const QString& path) {
  pages_->setCurrentWidget(paint_);
  paint_->files->open(path);
}

void MainWindow::closeEvent(QCloseEvent* event) try {
  // A result that is still being written must be listed before the studio closes.
  for (QThreadPool* pool : {serial_pool(), background_pool()}) pool->waitForDone();
  QCoreApplication::sendPostedEvents();
  paint_->files->close();
  session_.preferences.file.save();
  session_.preferences.set_geometry(saveGeometry());
} catch (const std::exception& error) {
  if (std::exchange(has_warned_of_loss_, true)) return;
  pages_->setCurrentWidget(paint_);
  show_error(tr("%1 Make room or save the project elsewhere, or close again to leave without what "
                "could not be saved.")
                 .arg(text_of(explain(error))));
  event->ignore();
}

void MainWindow::add_pages() {
  auto* activity = new Activity(session_, this);
  bar_ = new PageBar(*pages_, activity->memory, activity->job);
  bar_->add_group(
      tr("Make"),
      {{paint_, "paint", tr("Paint"),
        tr("Make a picture from a prompt, or repaint all or part of one."), 1, "studio.md"},
       {new BatchPage(session_), "batch", tr("Batch"),
        tr("Make many pictures at once: compare settings in a grid, or work through a folder."), 3,
        "presets.md"},
       {new QueuePage(session_.queue), "queue", tr("Queue"),
        tr("Pause, reorder and retry the jobs that run in the background."), 5, "presets.md"}});
  bar_->add_group(
      tr("Library"),
      {{gallery_, "gallery", tr("Gallery"),
        tr("Find, compare and reuse every picture that you have made."), 2, "studio.md"},
       {new ModelsPage(session_), "models", tr("Models"),
        tr("Choose and download models, and see what occupies your memory."), 6, "models.md"}});
  bar_->add_group(
      tr("Tools"),
      {{new EmbeddingsPage(session_), "embeddings", tr("Caption cache"),
        tr("Encode a training set's captions once, so that your trainer need not run the text "
           "encoder."),
        4, "embeddings.md"},
       {new TrainingPage(session_), "training", tr("Latent adapters"),
        tr("Train a small network that enlarges latents, or converts them from one VAE to "
           "another."),
        8, "adapters.md"},
       {new GraphsPage(session_), "graphs", tr("Graphs"),
        tr("Compile the model ahead of time, measure what that gains, and save the result."), 7,
        "graphs.md"}});
  bar_->add_group("",
                  {{settings_, "settings", tr("Settings"),
                    tr("Folders, the device and the theme, for all projects."), 9, "studio.md"}});
  QLayout* column = column_of({bar_, {pages_, 1}});
  column->setSpacing(0);
  setCentralWidget(install_layout(new QWidget, column));
  new NoticeArea(centralWidget(), pages_, {errors_, trash_, status_},
                 Qt::AlignBottom | Qt::AlignRight);
  connect(activity->job, &QToolButton::clicked, this,
          [this] { pages_->setCurrentWidget(findChild<QueuePage*>()); });
  connect(activity->memory, &QToolButton::clicked, this,
          [this] { pages_->setCurrentWidget(findChild<ModelsPage*>()); });
}

/// Connects the buttons that lead from one page to another.
void MainWindow::link_pages() {
  auto* models = findChild<ModelsPage*>();
  auto* batch = findChild<BatchPage*>();
  const auto add_folder = [this, models] {
    pages_->setCurrentWidget(models);
    models->add_folder();
  };
  connect(paint_->opener, &ModelOpener::catalogue_requested, this, [this, models] {
    pages_->setCurrentWidget(models);
    models->show_catalogue();
  });
  connect(gallery_, &GalleryPage::paint_requested, this,
          [this] { pages_->setCurrentWidget(paint_); });
  connect(paint_, &PaintPage::batch_requested, this, [this, batch](const Preset& preset) {
    batch->apply_preset(preset);
    pages_->setCurrentWidget(batch);
  });
  connect(findChild<QueuePage*>(), &QueuePage::batch_requested, this, [this, batch](qint64 id) {
    if (id != 0) batch->show_job(id);
    pages_->setCurrentWidget(batch);
  });
  connect(paint_->opener, &ModelOpener::folder_requested, this, add_folder);
  connect(settings_, &SettingsPage::model_folder_requested, this, add_folder);
}

void MainWindow::connect_pages() {
  const auto show_paint = [this] { pages_->setCurrentWidget(paint_); };
  connect(&session_, &Session::prompt_words_requested, this, show_paint);
  connect(&session_, &Session::reuse_requested, this, show_paint);
  connect(&session_, &Session::restore_requested, this, show_paint);
  connect(&session_, &Session::edit_requested, this, show_paint);
  connect(paint_, &PaintPage::failed, this, show_paint);
  connect(&session_.gallery, &Gallery::failed, this, &MainWindow::show_error);
  connect(&session_.queue, &Queue::failed, this, &MainWindow::show_error);
  connect(session_.runner, &QueueRunner::paused, this, [this](const QString& cause) {
    show_error(tr("%1 The batch is paused, and the Queue page resumes it.").arg(cause));
  });
  connect(&session_.preferences.file, &IniFile::failed, this, [this](const QString& cause) {
    show_error(tr("%1 Your latest preferences are not saved.").arg(cause));
  });
  connect(paint_->files, &DocumentFiles::failed, this, &MainWindow::show_error);
  connect(result_actions_, &ResultActions::failed, this, &MainWindow::show_error);
  connect(result_actions_, &ResultActions::trash_requested, trash_, &TrashNotice::move_to_trash);
  connect(paint_->document, &Document::stepped, this, show_paint);
  const auto report_saved = [this](const QString& path) {
    show_status(tr("Saved %1").arg(QFileInfo(path).fileName()));
  };
  connect(result_actions_, &ResultActions::exported, this, report_saved);
  connect(paint_->exporter, &PictureExporter::exported, this, report_saved);
  connect(paint_->files->saver, &ProjectSaver::saved, this, report_saved);
  connect(&status_timer_, &QTimer::timeout, status_, &Banner::clear);
  connect(pages_, &QStackedWidget::currentChanged, this, [this] {
    if (!paint_->isVisible() && !gallery_->isVisible()) result_actions_->set_result({}, {});
  });
  connect(paint_->document, &Document::changed, this, &MainWindow::update_title);
  // An edit after the warning needs a new warning.
  connect(paint_->document, &Document::artwork_changed, this,
          [this] { has_warned_of_loss_ = false; });
}

void MainWindow::add_menus() {
  const DocumentFiles& files = *paint_->files;
  const CanvasPanel& canvas = *paint_->canvas;
  const ResultPanel& results = *paint_->results;
  const ResultActions& result = *result_actions_;
  const SeedEditor& seed = *paint_->controls->seed;
  const JobBar& jobs = *paint_->job_bar;
  const QList<QAction*> gap{nullptr};
  add_menu(tr("&File"),
           {files.new_text_action, files.new_blank_action, files.open_action, make_recent_menu(),
            files.sample_action, nullptr, files.saver->save_action, files.saver->save_as_action,
            nullptr, paint_->exporter->action},
           paint_);
  add_menu(tr("&File"), {result.export_with_settings, result.export_pixels, nullptr,
                         make_action(this, "quit", tr("&Quit"), {"Ctrl+Q"},
                                     tr("Close the studio, and keep the work for next time"),
                                     [this] { close(); })});
  add_menu(tr("&Edit"), canvas.undo_actions + gap);
  add_menu(tr("&Edit"),
           {files.paste_action, nullptr, canvas.reframe_action, canvas.clear_box_action,
            paint_->enlarge_picture_action},
           paint_);
  add_menu(tr("&Layer"), paint_->layers->menu, paint_);
  add_menu(tr("&Mask"), canvas.mask->menu(), paint_);
  add_menu(tr("&Tools"), canvas.tool_actions, paint_);
  add_menu(tr("&Run"),
           {jobs.generate_action, jobs.live_action, jobs.cancel_action, nullptr, seed.new_action,
            seed.lock_action, seed.reuse_action},
           paint_);
  add_menu(tr("Re&sult"),
           {result.reuse, result.edit, result.restore, result.star, result.trash, nullptr});
  add_menu(tr("Re&sult"),
           {paint_->staging->accept_action, paint_->staging->discard_action, results.keep_action,
            results.compare_action, results.vary_action, results.enlarge_action,
            results.upscale_action, nullptr, results.previous_action, results.next_action},
           paint_);
  add_menu(tr("&View"), make_view_actions());
  add_menu(tr("&View"), {paint_->staging->side_by_side_action, results.timing_action}, paint_);
  add_menu(tr("&View"), {gallery_->view_action, gallery_->compare_action}, gallery_);
  add_menu(tr("&Help"), {make_action(this, "manual", tr("&Manual for this page"), {"F1"},
                                     tr("Read about this page"),
                                     [this] { show_manual(this, bar_->current().manual); }),
                         make_action(this, "command_palette", tr("&Commands and shortcuts…"),
                                     {"Ctrl+Shift+P"}, tr("Find any command by its name"),
                                     [this] { (new CommandPalette(*menuBar(), this))->open(); }),
                         make_action(this, "about", tr("&About Overpaint"), {"Ctrl+F1"},
                                     tr("Show the version"), [this] { show_about(this); })});
}

void MainWindow::add_menu(const QString& title, const QList<QAction*>& actions, QWidget* page) {
  auto* menu = menuBar()->findChild<QMenu*>(title);
  if (!menu) menu = menuBar()->addMenu(title);
  menu->setObjectName(title);
  for (QAction* action : actions) {
    if (!action) {
      menu->addSeparator();
      continue;
    }
    menu->addAction(action);
    if (page)
      connect(action, &QAction::triggered, this, [this, page] { pages_->setCurrentWidget(page); });
  }
}

QAction* MainWindow::make_recent_menu() {
  auto* menu = new QMenu(tr("Open &recent"), this);
  menu->setObjectName("recent_menu");
  menu->setToolTipsVisible(true);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] {
    menu->clear();
    for (const QString& path : session_.preferences.recent_files()) {
      menu->addAction(without_mnemonic(QFileInfo(path).fileName()), this,
                      [this, path] { open(path); })
          ->setToolTip(plain_tooltip(path));
    }
    if (menu->isEmpty()) menu->addAction(tr("Nothing has been opened yet"))->setEnabled(false);
  });
  return menu->menuAction();
}

QList<QAction*> MainWindow::make_view_actions() {
  const auto zooming = [this](const std::function<void(Viewport&)>& change) {
    return [this, change] {
      for (Viewport* view : pages_->currentWidget()->findChildren<Viewport*>()) change(*view);
    };
  };
  const auto search = [this] {
    pages_->setCurrentWidget(gallery_);
    gallery_->start_search();
  };
  QAction* fit = make_action(this, "fit", tr("&Fit"), {"Ctrl+0"}, tr("Show the whole picture"),
                             zooming(&Viewport::fit));
  QAction* actual = make_action(this, "actual_size", tr("&100%"), {"Ctrl+Alt+0"},
                                tr("Show the picture at its actual size"),
                                zooming([](Viewport& view) { view.set_zoom(1); }));
  paint_->canvas->add_view_actions({fit, actual, paint_->staging->side_by_side_action});
  return bar_->page_actions() +
         QList<QAction*>{
             nullptr,
             make_action(this, "find", tr("&Search the gallery"), {"Ctrl+F"},
                         tr("Search every result"), search),
             nullptr,
             make_action(this, "zoom_in", tr("Zoom &in"), {"Ctrl+="}, tr("Zoom in"),
                         zooming([](Viewport& view) { view.set_zoom(view.zoom() * 1.25); })),
             make_action(this, "zoom_out", tr("Zoom &out"), {"Ctrl+-"}, tr("Zoom out"),
                         zooming([](Viewport& view) { view.set_zoom(view.zoom() / 1.25); })),
             fit,
             actual,
             nullptr,
             settings_->theme_action};
}

void MainWindow::update_title() {
  const Document& document = *paint_->document;
  QString name = QFileInfo(document.path()).completeBaseName();
  if (document.is_modified()) name = (name.isEmpty() ? tr("Untitled") : name) + '*';
  setWindowTitle(name.isEmpty() ? "Overpaint" : name + " – Overpaint");
}

void MainWindow::show_status(const QString& text) {
  status_->clear();
  status_->say(text);
  status_timer_.start(5000);
}

void MainWindow::show_error(const QString& cause) {
  Banner* banner = errors_;
  if (pages_->currentWidget() == paint_) banner = paint_->errors;
  if (pages_->currentWidget() == gallery_) banner = gallery_->errors;
  banner->say(cause);
}

}  // namespace overpaint
