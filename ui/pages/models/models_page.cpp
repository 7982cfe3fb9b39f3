#include "pages/models/models_page.h"

#include <QLineEdit>
#include <QMenu>

#include "pages/models/memory_panel.h"
#include "pages/models/model_form.h"
#include "state/session.h"
#include "widgets/job_report.h"
#include "widgets/library_browser.h"
#include "widgets/licence_offer.h"
#include "widgets/parts.h"

namespace overpaint {

ModelsPage::ModelsPage(Session& session)
    : session_(session),
      report_(new JobReport("models")),
      browser_(new LibraryBrowser(session.library)),
      hub_name_(line_edit("hub_name", tr("Hugging Face name: owner/model or owner/model/file"))),
      folders_(new QMenu(this)) {
  QLayout* current = column_of(
      {new ModelForm(session, *report_), Gap{6}, {new MemoryPanel(session, *report_), 1}});
  install_layout(this, row_of({{make_library_column(), 5}, Gap{14}, {current, 6}}), kPageMargins);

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
  choose_path(this, tr("Add a folder of models, or an A1111 or ComfyUI installation"),
              QFileDialog::Directory, [this](const QString& folder) {
                report_->follow(session_.library.refresh({.add = folder.toStdString()}));
              });
}

QLayout* ModelsPage::make_library_column() {
  use_ = button("use", tr("Use"), tr("Paint with this"), [this] { use_current(); });
  use_->setEnabled(false);
  remove_ = button("remove_folder", tr("Remove folder"),
                   tr("Stop using a folder; nothing in it is deleted"), [] {});
  remove_->setMenu(folders_);
  remove_->setEnabled(false);
  hub_name_->setPlaceholderText(hub_name_->toolTip());
  connect(hub_name_, &QLineEdit::returnPressed, this, [this] { download(false); });

  QPushButton* add = button("add_folder", tr("Add folder…"),
                            tr("Use a folder's models where they are"), [this] { add_folder(); });
  QPushButton* rescan = button("rescan", tr("Rescan"), tr("Look for new files"),
                               [this] { report_->follow(session_.library.refresh()); });
  QPushButton* fetch = button("pull", tr("Download"), tr("Download it into the Hugging Face cache"),
                              [this] { download(false); });
  QPushButton* renew =
      button("update_model", tr("Update"), tr("Move it to the hub's newest version"),
             [this] { download(true); });
  QLayout* header = row_of({heading(tr("Library")), nullptr, add, remove_, rescan});
  return column_of({header, {browser_, 1}, row_of({use_, hub_name_, fetch, renew}), report_});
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

void ModelsPage::download(bool update) {
  const QString name = hub_name_->text().trimmed();
  if (name.isEmpty()) return hub_name_->setFocus();
  if (check_licence(session_.catalogue, name, *report_->notices, [=, this] { pull(name, update); }))
    pull(name, update);
}

void ModelsPage::pull(const QString& name, bool update) {
  const auto show_result = [this](const reply::Pull& pulled) {
    if (pulled.entry && pulled.kind == "other")
      report_->errors->say(text_of(pulled.entry->problem));
    hub_name_->clear();
    report_->follow(session_.library.refresh());
    if (!pulled.updated) return;
    report_->notices->say(*pulled.updated ? tr("The model is updated.")
                                          : tr("The model is up to date."));
  };
  report_->follow(
      session_.engine.submit(jobs::kPull, {name.toStdString(), update}, this, show_result));
}

}  // namespace overpaint
