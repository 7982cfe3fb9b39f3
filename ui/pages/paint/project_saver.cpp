#include "pages/paint/project_saver.h"

#include "pages/paint/controls.h"
#include "state/background.h"
#include "widgets/actions.h"
#include "widgets/parts.h"
#include "widgets/save_dialog.h"

namespace overpaint {

ProjectSaver::ProjectSaver(Document& document, Controls& controls, Gallery& gallery, QWidget* page)
    : QObject(page),
      save_action(make_action(this, "save", tr("&Save the project"), {"Ctrl+S"},
                              tr("Save the layers, mask, settings and results in one file"),
                              [this] { save([] {}); })),
      save_as_action(make_action(this, "save_as", tr("Save the project &as…"), {"Ctrl+Shift+S"},
                                 tr("Save the project under another name"),
                                 [this] { save_as([] {}); })),
      document_(document),
      controls_(controls),
      gallery_(gallery),
      page_(page) {}

Project ProjectSaver::snapshot() const {
  Project project{document_.artwork(), controls_.values(),      {},
                  document_.path(),    document_.is_modified(), document_.references(),
                  document_.controls()};
  for (const qint64 id : document_.context().results) {
    if (const std::optional<GalleryEntry> entry = gallery_.find(id)) project.results.append(*entry);
  }
  return project;
}

void ProjectSaver::replace_work(const QString& label, const Document::State& outcome, Origin origin,
                                const Continuation& done) {
  confirm_loss(origin, [=, this] {
    Document::State next = outcome;
    // This is decided after the question, since answering Save may have given the document a file.
    if (origin == Origin::Outside && !document_.path().isEmpty()) next.context = ProjectContext();
    document_.edit(label, next);
    done();
  });
}

void ProjectSaver::confirm_loss(Origin origin, const Continuation& then) {
  const bool leaves_changes = origin == Origin::Outside && document_.is_modified();
  if (!leaves_changes && !document_.artwork().has_unsaved_strokes) return then();
  const QString name = QFileInfo(document_.path()).completeBaseName();
  QMessageBox* question =
      ask(name.isEmpty() ? tr("Save your strokes as a project?")
                         : tr("Save the changes to “%1”?").arg(name),
          tr("If you do not, only Undo brings them back, and only until the studio closes."),
          QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
  question->button(QMessageBox::Discard)->setText(tr("&Don’t save"));
  question->setDefaultButton(QMessageBox::Save);
  connect(question, &QDialog::finished, this, [this, then](int answer) {
    if (answer == QMessageBox::Save) save(then);
    if (answer == QMessageBox::Discard) then();
  });
  question->open();
}

void ProjectSaver::save(const Continuation& then) {
  if (document_.path().isEmpty()) return save_as(then);
  write(document_.path(), then);
}

void ProjectSaver::save_as(const Continuation& then) {
  const PathTaker save_to = [this, then](const QString& path) { write(path, then); };
  ask_where_to_save(page_, tr("Save the project"),
                    document_.path().isEmpty() ? QDir::homePath() : document_.path(),
                    tr("Overpaint projects (*%1)").arg(kProjectSuffix),
                    [this, save_to](const QString& path) {
                      if (path.endsWith(kProjectSuffix, Qt::CaseInsensitive)) return save_to(path);
                      // A name such as "v2.0" seems to have a suffix, and so has got none.
                      confirm_replacing(page_, path + kProjectSuffix, save_to);
                    });
}

void ProjectSaver::write(const QString& path, const Continuation& then) {
  if (std::exchange(is_saving_, true))
    return Q_EMIT failed(tr("The project is still being saved: try again in a moment."));
  document_.end_stroke();
  document_.set_settings(controls_.values());
  in_background(
      this,
      [project = snapshot(), file = ProjectFile{path, document_.contents()}] {
        write_project(file.path.toStdString(), project, Purpose::Project);
        return file;
      },
      [this, then, file = document_.context().file](const ProjectFile& written) {
        is_saving_ = false;
        document_.mark_saved(*file, written);
        Q_EMIT saved(written.path);
        // The user may have added strokes while the file was being written.
        if (file == document_.context().file && !document_.artwork().has_unsaved_strokes) then();
      },
      [this](const QString& cause) {
        is_saving_ = false;
        Q_EMIT failed(cause);
      });
}

QMessageBox* ProjectSaver::ask(const QString& text, const QString& detail,
                               QMessageBox::StandardButtons answers) {
  if (question_) question_->reject();
  question_ =
      new QMessageBox(QMessageBox::NoIcon, "Overpaint", text + "\n\n" + detail, answers, page_);
  question_->setTextFormat(Qt::PlainText);
  question_->setAttribute(Qt::WA_DeleteOnClose);
  return question_;
}

}  // namespace overpaint
