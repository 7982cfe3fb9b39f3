#include "pages/models/models_page.h"

#include <QLineEdit>
#include <QMenu>
#include <QTabWidget>

#include "pages/models/catalogue_list.h"
#include "pages/models/memory_panel.h"
#include "pages/models/model_form.h"
#include "state/session.h"
#include "widgets/fold.h"
#include "widgets/job_report.h"
#include "widgets/library_browser.h"
#include "widgets/licence_offer.h"
#include "widgets/parts.h"

namespace overpaint {

ModelsPage::ModelsPage(Session& session)
    : session_(session),
      report_(new JobReport("models")),
      tabs_(
          make_widget<QTabWidget>("model_tabs", tr("The installed models, or those to download"))),
      browser_(new LibraryBrowser(session.library)),
      hub_name_(line_edit("hub_name", tr("A Hugging Face name, such as owner/model"))),
      folders_(new QMenu(this)) {
  tabs_->addTab(make_library(), tr("Installed"));
  tabs_->addTab(make_catalogue(), tr("Get more"));
  install_layout(
      this, row_of({{column_of({{tabs_, 1}, report_}), 1}, Gap{10}, {make_current_model(), 1}}),
      kPageMargins);
  report_->float_banners(this, this);

  connect(&session.downloads, &Downloads::started, this,
          [this](const QString&, Job* job) { report_->follow(job); });
  connect(&session.downloads, &Downloads::finished, this, &ModelsPage::show_download);
  connect(browser_, &LibraryBrowser::activated, this, &ModelsPage::use_current);
  connect(browser_, &LibraryBrowser::current_changed, this, [this] {
    const std::string kind = browser_->current().value_or(LibraryEntry()).kind;
    const bool is_addition = kind == "lora" || kind == "embedding";
    use_->setEnabled(kind == "checkpoint" || (is_addition && session_.applies("prompt")));
    use_->setText(is_addition ? tr("Add to prompt") : tr("Use"));
  });
  connect(&session, &Session::described, browser_, &LibraryBrowser::current_changed);
  connect(&session.library, &LibraryModel::modelReset, this, &ModelsPage::show_library);
  report_->follow(session.library.refresh());
}

void ModelsPage::add_folder() {
  tabs_->setCurrentIndex(0);
  choose_path(this, tr("Add a folder of models, or an A1111 or ComfyUI installation"),
              QFileDialog::Directory, [this](const QString& folder) {
                report_->follow(session_.library.refresh({.add = folder.toStdString()}));
              });
}

void ModelsPage::show_catalogue() { tabs_->setCurrentIndex(1); }

QWidget* ModelsPage::make_library() {
  use_ = primary(button("use", tr("Use"), tr("Paint with this"), [this] { use_current(); }));
  use_->setEnabled(false);
  remove_ = button("remove_folder", tr("Remove folder"),
                   tr("Stop using a folder; nothing in it is deleted"), [] {});
  remove_->setMenu(folders_);
  remove_->setEnabled(false);
  QPushButton* add = button("add_folder", tr("Add folder…"),
                            tr("Use a folder's models where they are"), [this] { add_folder(); });
  QPushButton* rescan = button("rescan", tr("Rescan"), tr("Look for new files"),
                               [this] { report_->follow(session_.library.refresh()); });
  return install_layout(
      new QWidget,
      column_of({{browser_, 1},
                 row_of({use_,
                         button("get_more", tr("Get more…"), tr("See the published models"),
                                [this] { show_catalogue(); }),
                         nullptr, add, remove_, rescan})}));
}

QWidget* ModelsPage::make_catalogue() {
  auto* list = new CatalogueList(session_);
  connect(list, &CatalogueList::download_requested, this,
          [this](const QString& name) { download(name, false); });
  QPushButton* fetch = button("pull", tr("Download"), tr("Download it into the Hugging Face cache"),
                              [this] { download(hub_name_->text().trimmed(), false); });
  QPushButton* renew =
      button("update_model", tr("Update"), tr("Move it to the hub's newest version"),
             [this] { download(hub_name_->text().trimmed(), true); });
  const auto enable = [=, this] {
    for (QPushButton* each : {fetch, renew})
      each->setEnabled(!hub_name_->text().trimmed().isEmpty());
  };
  hub_name_->setPlaceholderText(hub_name_->toolTip());
  connect(hub_name_, &QLineEdit::textChanged, this, enable);
  connect(hub_name_, &QLineEdit::returnPressed, fetch, &QPushButton::click);
  enable();
  return install_layout(new QWidget,
                        column_of({row_of({hub_name_, fetch, renew}), {scroll_area(list), 1}}));
}

QWidget* ModelsPage::make_current_model() {
  QLabel* name = paragraph();
  name->setObjectName("model_in_use");
  name->setProperty("heading", true);
  QLabel* facts = muted_paragraph("model_facts");
  connect(&session_, &Session::described, this, [=, this] {
    const reply::Description& model = session_.description().value();
    name->setText(tr("In use: %1").arg(QFileInfo(session_.model()).fileName()));
    facts->setText(tr("%1, trained at %2 × %2").arg(text_of(model.family)).arg(model.native_side));
  });
  QWidget* parts = new Fold(
      "model_fold", tr("Its parts, and what was detected"),
      install_layout(new QWidget, column_of({new ModelForm(session_, *report_)}), {0, 4, 0, 0}),
      session_.preferences);
  QLayout* column = column_of({card(column_of({name, facts, parts})),
                               card(column_of({new MemoryPanel(session_, *report_)})), nullptr});
  column->setSpacing(10);
  return scroll_area(install_layout(new QWidget, column));
}

void ModelsPage::show_library() {
  for (const std::string& problem : session_.library.contents().problems)
    report_->notices->say(text_of(problem));
  folders_->clear();
  for (const QString& folder : session_.library.folders()) {
    folders_->addAction(QString(folder).replace("&", "&&"), this, [this, folder] {
      report_->follow(session_.library.refresh({.remove = folder.toStdString()}));
    });
  }
  remove_->setEnabled(!folders_->isEmpty());
}

void ModelsPage::use_current() {
  if (!use_->isEnabled()) return;
  const LibraryEntry entry = browser_->current().value();
  if (entry.kind == "checkpoint") {
    Q_EMIT session_.model_requested(text_of(entry.source));
  } else {
    Q_EMIT session_.prompt_words_requested(prompt_words(entry));
  }
}

void ModelsPage::download(const QString& name, bool is_update) {
  const auto start = [=, this] { session_.downloads.start(name, is_update); };
  if (check_licence(session_.catalogue, name, *report_->notices, start)) start();
}

void ModelsPage::show_download(const QString& name, const reply::Pull& pulled) {
  report_->follow(session_.library.refresh());
  if (hub_name_->text().trimmed() == name) hub_name_->clear();
  if (pulled.entry && pulled.kind == "other")
    return report_->errors->say(text_of(pulled.entry->problem));
  const QString outcome = !pulled.updated   ? tr("%1 is downloaded.")
                          : *pulled.updated ? tr("%1 is updated.")
                                            : tr("%1 is up to date.");
  report_->notices->confirm(outcome.arg(name));
}

}  // namespace overpaint
