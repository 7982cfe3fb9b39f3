#include "pages/paint/document_files.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>

#include "media/decoding.h"
#include "pages/paint/controls.h"
#include "pages/paint/project_saver.h"
#include "pages/paint/restorer.h"
#include "settings/settings.h"
#include "state/files/openraster.h"
#include "state/restoring.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/banner.h"
#include "widgets/parts.h"
#include "widgets/picture_sharing.h"

namespace overpaint {
namespace {

constexpr const char* kSamplePrompt = "autumn mountains, at sunset, lake, clouds";

Artwork sample_artwork() {
  return Artwork::read(read_picture_file(resource_folder() / "sketch.png"));
}

QString local_path(const QMimeData& mime) { return mime.urls().value(0).toLocalFile(); }

PictureFile file_of(const GeneratedPicture& result) {
  return {str("overpaint-", result.request.seed.value_or(0), ".png"), result.png};
}

}  // namespace

DocumentFiles::DocumentFiles(Session& session, Document& document, Controls& controls,
                             Banner& notices, QWidget* page)
    : QObject(page),
      saver(new ProjectSaver(document, controls, session.gallery, page)),
      recovery(new Banner(Banner::Tone::Offer, "recovery")),
      new_text_action(
          make_action(this, "new_text", tr("New from &text"), {"Ctrl+N"},
                      tr("Start a project with no picture, to paint from the prompt alone"),
                      [this] { start_anew(false); })),
      new_blank_action(make_action(this, "new_blank", tr("New &blank canvas"), {"Ctrl+Shift+N"},
                                   tr("Start a project with a white canvas to sketch on"),
                                   [this] { start_anew(true); })),
      open_action(make_action(this, "open", tr("&Open…"), {"Ctrl+O"},
                              tr("Open a picture or a project"), [this] { choose_file(); })),
      sample_action(make_action(this, "open_sample", tr("Open the sa&mple"), {"Ctrl+Shift+O"},
                                tr("A sketch and a prompt that the built-in model knows"),
                                [this] { open_sample(); })),
      paste_action(make_action(this, "paste", tr("&Paste a picture"), {"Ctrl+V"},
                               tr("Repaint the picture in the clipboard"), [this] { paste(); })),
      session_(session),
      document_(document),
      controls_(controls),
      notices_(notices),
      page_(page),
      restorer_(new Restorer(session.gallery, document, controls, *saver, notices, this)),
      autosave_([this] { return saver->snapshot(); }) {
  connect(&autosave_, &Autosave::failed, this, [this](const QString& cause) {
    Q_EMIT failed(tr("%1 Autosave will try again.").arg(cause));
  });
  connect(&session, &Session::restore_requested, this, [this](const GeneratedPicture& result) {
    when_resumed([=, this] { restorer_->restore_result(result); });
  });
  connect(&session, &Session::reuse_requested, this, &DocumentFiles::reuse);
  connect(&session, &Session::edit_requested, this, &DocumentFiles::edit);
  connect(saver, &ProjectSaver::failed, this, &DocumentFiles::failed);
  connect(saver, &ProjectSaver::saved, this,
          [this](const QString& path) { session_.preferences.add_recent_file(path); });
  labelled(new_text_action, tr("New"));
  labelled(open_action, tr("Open"));
  labelled(paste_action, tr("Paste"));
  resume();
  offer_recovery();
}

void DocumentFiles::resume() {
  const auto finish = [this] {
    if (!deferred_) return;
    document_.forget_steps();
    connect(&document_, &Document::changed, &autosave_, &Autosave::schedule);
    const auto waiting = std::exchange(deferred_, std::nullopt);
    for (const auto& action : *waiting) action();
  };
  const fs::path last = Autosave::last_work();
  connect(&document_, &Document::failed, this, [=, this] {
    if (deferred_) autosave_.keep_for_recovery(last);
    finish();
  });
  if (!last.empty()) return open_project(last, Purpose::Autosave, finish);
  controls_.set_values({{"prompt", kSamplePrompt}});
  document_.prepare([] { return Document::State{sample_artwork()}; },
                    [=, this](const Document::State& sample) {
                      saver->replace_work("", sample, Origin::Outside, finish);
                    });
}

void DocumentFiles::open_sample() {
  const auto use = [this](const Document::State& sample) {
    Json settings = controls_.values();
    settings["prompt"] = kSamplePrompt;
    saver->replace_work(tr("opening the sample"), {sample.artwork, settings}, Origin::Outside);
  };
  when_resumed(
      [=, this] { document_.prepare([] { return Document::State{sample_artwork()}; }, use); });
}

void DocumentFiles::offer_recovery() {
  recovery->clear();
  const std::vector<fs::path> files = Autosave::recovered();
  if (files.empty()) return;
  const fs::path& file = files.front();
  recovery->say(tr("The studio did not close properly. Your work of %1 was saved, with its mask, "
                   "settings and results.")
                    .arg(QLocale().toString(QFileInfo(file).lastModified(), QLocale::ShortFormat)));
  const auto discard = [this, file] {
    if (!QFile::moveToTrash(file)) QFile::remove(file);
    offer_recovery();
  };
  recovery->add_button("recover", tr("Bring it back"), [=, this] {
    when_resumed([=, this] {
      open_project(file, Purpose::Autosave, [=, this] {
        recovery->clear();
        connect(&autosave_, &Autosave::saved, this, discard, Qt::SingleShotConnection);
      });
    });
  });
  recovery->add_button("discard", tr("Discard"), discard);
}

void DocumentFiles::when_resumed(const std::function<void()>& action) {
  if (deferred_) return deferred_->append(action);
  action();
}

void DocumentFiles::start_anew(bool with_canvas) {
  const int side = session_.description() ? session_.description()->native_side : 512;
  const Json asked = {{"size", controls_.values().value("size", Size{side, side}.text())}};
  const auto make = [=] {
    if (!with_canvas) return Document::State{};
    const Size size = settings_from_json(asked).size.value();
    return Document::State{Artwork::blank({size.width, size.height})};
  };
  const auto use = [this](const Document::State& fresh) {
    saver->replace_work(tr("starting anew"),
                        {fresh.artwork, {}, ProjectContext(), PictureFiles(), ControlSettings()},
                        Origin::Outside);
  };
  when_resumed([=, this] { document_.prepare(make, use); });
}

void DocumentFiles::choose_file() {
  const QString patterns =
      "*." + text_of(join(picture_extensions(), " *.")) + " *.ora *" + kProjectSuffix;
  auto* dialog = new QFileDialog(page_, tr("Open a picture or a project"),
                                 session_.preferences.layout("open_folder").toString(),
                                 tr("Pictures and projects (%1);;All files (*)").arg(patterns));
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->setOption(QFileDialog::HideNameFilterDetails);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
    session_.preferences.set_layout("open_folder", QFileInfo(path).path());
    open(path);
  });
  dialog->open();
}

void DocumentFiles::open(const QString& path, SettingsImport import_mode) {
  const fs::path file = path.toStdString();

  if (QFile::exists(path) && !is_dragged_file(path)) session_.preferences.add_recent_file(path);
  if (path.endsWith(".ora", Qt::CaseInsensitive))
    return when_resumed([=, this] { open_layers(file); });
  if (!path.endsWith(kProjectSuffix, Qt::CaseInsensitive))
    return read_picture([file] { return read_picture_file(file); }, import_mode);
  when_resumed([=, this] { open_project(file, Purpose::Project, [] {}); });
}

void DocumentFiles::paste() {
  const QMimeData* mime = QGuiApplication::clipboard()->mimeData();
  if (mime && can_take(*mime)) return take(*mime, SettingsImport::OfferSettings);
  Q_EMIT failed(tr("The clipboard holds no picture."));
}

void DocumentFiles::take(const QMimeData& mime, SettingsImport import_mode) {
  if (!local_path(mime).isEmpty()) return open(local_path(mime), import_mode);
  const auto encode = [image = mime.imageData().value<QImage>()] {
    if (image.isNull()) throw InputError("The pasted picture cannot be read.");
    return PictureFile{"pasted", make_blob(encode_png(image))};
  };
  read_picture(encode, import_mode);
}

bool DocumentFiles::can_take(const QMimeData& mime) {
  return mime.hasImage() || !local_path(mime).isEmpty();
}

void DocumentFiles::read_picture(const std::function<PictureFile()>& source,
                                 SettingsImport import_mode) {
  if (deferred_) return when_resumed([=, this] { read_picture(source, import_mode); });
  const auto file = std::make_shared<PictureFile>();
  const auto found = std::make_shared<Provenance>();
  const auto make = [=, known = known_files(session_)] {
    *file = source();
    QImage image = read_image(*file);
    *found = read_provenance(*file, image);
    find_files(*found, known);
    return Document::State{Artwork::of(QFileInfo(text_of(file->name)).fileName(),
                                       TiledImage(in_srgb(std::move(image)), {}, file->bytes))};
  };
  document_.prepare(make, [=, this](const Document::State& picture) {
    const bool has_settings = !found->tool.empty();
    if (has_settings && import_mode == SettingsImport::OnlySettings)
      return restorer_->restore_settings(*found);
    if (has_settings && import_mode == SettingsImport::RestoreSettings)
      return restorer_->restore_dropped(*file, picture.artwork, *found);
    saver->replace_work(tr("opening the picture"), {picture.artwork}, Origin::Outside, [=, this] {
      notices_.clear();
      if (has_settings) restorer_->offer_settings(*found);
    });
  });
}

void DocumentFiles::open_layers(const fs::path& path) {
  const auto remarks = std::make_shared<QStringList>();
  const auto report = [=, this] {
    notices_.clear();
    for (const QString& remark : std::as_const(*remarks)) notices_.say(remark);
  };
  document_.prepare([=] { return Document::State{read_openraster(path, *remarks)}; },
                    [=, this](const Document::State& outcome) {
                      saver->replace_work(tr("opening the picture"), outcome, Origin::Outside,
                                          report);
                    });
}

void DocumentFiles::open_project(const fs::path& path, Purpose purpose,
                                 const std::function<void()>& done) {
  const auto project = std::make_shared<Project>();
  const auto make = [=, folder = session_.gallery.folder(), is_last_work = deferred_.has_value()] {
    *project = read_project(path, folder, purpose);
    Json settings = project->settings;
    // At startup the preferences choose the model, since they fall back to the default if it is
    // gone.
    if (is_last_work) settings.erase("model");
    return Document::State{project->artwork, settings, ProjectContext(), project->references,
                           project->controls};
  };
  const auto list_results = [=, this] {
    QList<qint64> ids;
    for (const GalleryEntry& entry : project->results) ids.append(session_.gallery.add(entry));
    const bool is_whole = ids.removeAll(0) == 0;
    document_.set_results(ids);
    ProjectFile file{project->path, document_.contents()};
    if (project->settings.contains("model"))
      file.contents->settings["model"] = project->settings["model"];
    if (project->is_modified) file.contents.reset();
    if (is_whole || project->path.isEmpty()) {
      document_.mark_saved(*document_.context().file, file);
    } else {
      Q_EMIT failed(
          tr("Some of the project's results could not be listed. It is opened as a copy, so that "
             "saving does not drop them from its file."));
    }
    done();
  };
  const auto use = [=, this](const Document::State& outcome) {
    document_.edit(tr("opening the project"), outcome);
    list_results();
  };
  // The file is read after the question, since saving may change that very file.
  saver->confirm_loss(Origin::Outside, [=, this] { document_.prepare(make, use); });
}

void DocumentFiles::reuse(const GeneratedPicture& result) {
  const PictureFile file = file_of(result);
  const auto use = [this](const Document::State& outcome) {
    saver->replace_work(tr("using the result"), outcome, Origin::ThisProject);
  };
  when_resumed([=, this] {
    document_.prepare([file] { return Document::State{Artwork::read(file)}; }, use);
  });
}

/// The canvas is emptied and the size unset, so that the new picture follows the reference alone.
void DocumentFiles::edit(const GeneratedPicture& result) {
  if (!session_.applies("reference"))
    return Q_EMIT failed(
        tr("This model does not edit by instruction: choose FLUX.2 klein or Qwen-Image 2.1."));
  when_resumed([=, this] {
    Json settings = controls_.values();
    settings.erase("size");
    saver->replace_work(tr("editing the result"),
                        {Artwork(), settings, {}, PictureFiles{file_of(result)}},
                        Origin::ThisProject, [this] { controls_.start_prompt(); });
  });
}

}  // namespace overpaint
