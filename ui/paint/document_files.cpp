#include "paint/document_files.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QImageReader>
#include <QMimeData>

#include "engine/session.h"
#include "media/picture.h"
#include "paint/controls.h"
#include "paint/restoring.h"
#include "settings/settings.h"
#include "widgets/actions.h"
#include "widgets/background.h"
#include "widgets/banner.h"
#include "widgets/parts.h"
#include "window/preferences.h"

namespace overpaint {
namespace {

constexpr const char* kSamplePrompt = "autumn mountains, at sunset, lake, clouds";

Artwork sample_artwork() {
  return Artwork::read(read_picture_file(resource_folder() / "sketch.png"));
}

QString local_path(const QMimeData& mime) { return mime.urls().value(0).toLocalFile(); }

}  // namespace

DocumentFiles::DocumentFiles(Session& session, Document& document, Controls& controls,
                             Banner& notices, QWidget* page)
    : QObject(page),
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
      save_action(make_action(this, "save", tr("&Save the project"), {"Ctrl+S"},
                              tr("Save the picture, mask, settings and results in one file"),
                              [this] { save(false); })),
      save_as_action(make_action(this, "save_as", tr("Save the project &as…"), {"Ctrl+Shift+S"},
                                 tr("Save the project under another name"),
                                 [this] { save(true); })),
      session_(session),
      document_(document),
      controls_(controls),
      notices_(notices),
      page_(page),
      autosave_([this] { return snapshot(); }) {
  connect(&autosave_, &Autosave::failed, this, [this](const QString& cause) {
    Q_EMIT failed(tr("%1 Autosave will try again.").arg(cause));
  });
  connect(&session, &Session::recipe_wanted, this, &DocumentFiles::restore);
  connect(&session, &Session::picture_wanted, this, [this](const Rendering& result) {
    const PictureFile file{str("overpaint-", result.request.seed.value_or(0), ".png"), result.png};
    when_resumed([=, this] {
      document_.edit_slowly(tr("using the result"),
                            [file] { return Document::Outcome{Artwork::read(file)}; });
    });
  });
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
    if (deferred_) Autosave::set_aside(last);
    finish();
  });
  if (!last.empty()) return open_project(last, Purpose::Autosave, finish);
  controls_.set_values({{"prompt", kSamplePrompt}});
  document_.edit_slowly("", [] { return Document::Outcome{sample_artwork()}; }, finish);
}

void DocumentFiles::open_sample() {
  Json settings = controls_.values();
  settings["prompt"] = kSamplePrompt;
  document_.edit_slowly(tr("opening the sample"),
                        [settings] { return Document::Outcome{sample_artwork(), settings}; });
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
  QPushButton* bring_back = recovery->add_button(tr("Bring it back"));
  bring_back->setObjectName("recover");
  connect(bring_back, &QPushButton::clicked, this, [=, this] {
    when_resumed([=, this] {
      open_project(file, Purpose::Autosave, [=, this] {
        recovery->clear();
        connect(&autosave_, &Autosave::saved, this, discard, Qt::SingleShotConnection);
      });
    });
  });
  QPushButton* refuse = recovery->add_button(tr("Discard"));
  refuse->setObjectName("discard");
  connect(refuse, &QPushButton::clicked, this, discard);
}

void DocumentFiles::when_resumed(const std::function<void()>& action) {
  deferred_ ? deferred_->append(action) : action();
}

void DocumentFiles::start_anew(bool with_canvas) {
  const Json& model = session_.description();
  const int side = model.is_null() ? 512 : model.at("native_side").get<int>();
  const Json asked = {{"size", controls_.values().value("size", Size{side, side}.text())}};
  when_resumed([=, this] {
    document_.edit_slowly(tr("starting anew"), [=] {
      const Size size = settings_from_json(asked).size.value();
      return Document::Outcome{
          with_canvas ? Artwork::blank({size.width, size.height}) : Artwork(), {}, Context()};
    });
  });
}

void DocumentFiles::choose_file() {
  const QString patterns =
      "*." + QImageReader::supportedImageFormats().join(" *.") + " *" + kProjectSuffix;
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

void DocumentFiles::open(const QString& path, Intake intake) {
  const fs::path file = path.toStdString();
  if (!path.endsWith(kProjectSuffix, Qt::CaseInsensitive))
    return read_picture([file] { return read_picture_file(file); }, intake);
  when_resumed([=, this] { open_project(file, Purpose::Project, [] {}); });
}

void DocumentFiles::paste() {
  const QMimeData* mime = QGuiApplication::clipboard()->mimeData();
  mime&& can_take(*mime) ? take(*mime, Intake::OfferSettings)
                         : Q_EMIT failed(tr("The clipboard holds no picture."));
}

void DocumentFiles::take(const QMimeData& mime, Intake intake) {
  if (!local_path(mime).isEmpty()) return open(local_path(mime), intake);
  const auto encode = [image = mime.imageData().value<QImage>()] {
    if (image.isNull()) throw InputError("The pasted picture cannot be read.");
    return PictureFile{"pasted", make_blob(encode_png(image))};
  };
  read_picture(encode, intake);
}

bool DocumentFiles::can_take(const QMimeData& mime) {
  return mime.hasImage() || !local_path(mime).isEmpty();
}

void DocumentFiles::read_picture(const std::function<PictureFile()>& source, Intake intake) {
  if (deferred_) return when_resumed([=, this] { read_picture(source, intake); });
  const auto found = std::make_shared<Provenance>();
  const auto make = [=, known = known_files(session_), artwork = document_.artwork(),
                     present = controls_.values()] {
    const PictureFile file = source();
    QImage image = read_image(file);
    *found = read_provenance(file, image);
    find_files(*found, known);
    Document::Outcome outcome{artwork};
    if (intake != Intake::OfferSettings && !found->tool.empty())
      outcome.settings = restored_values(found->settings, present);
    if (intake != Intake::OnlySettings || !outcome.settings) {
      outcome.artwork = Artwork::of(QFileInfo(text_of(file.name)).fileName(),
                                    TiledImage(flattened(std::move(image)), file.bytes));
    }
    return outcome;
  };
  const auto tell = [this, found] {
    notices_.clear();
    notices_.say(tr("The settings that %1 recorded are restored. Undo brings back yours.")
                     .arg(text_of(found->tool)));
    if (!found->not_honoured.empty())
      notices_.say(
          tr("These cannot be followed: %1.").arg(text_of(join(found->not_honoured, "; "))));
  };
  document_.edit_slowly(tr("opening the picture"), make, [=, this] {
    notices_.clear();
    if (found->tool.empty()) return;
    if (intake != Intake::OfferSettings) return tell();
    notices_.say(
        tr("This picture carries the settings that %1 made it with.").arg(text_of(found->tool)));
    QPushButton* accept = notices_.add_button(tr("Restore them"));
    accept->setObjectName("restore_settings");
    connect(accept, &QPushButton::clicked, this, [=, this] {
      document_.edit(tr("restoring settings"),
                     {document_.artwork(), restored_values(found->settings, controls_.values())});
      tell();
    });
  });
}

void DocumentFiles::open_project(const fs::path& path, Purpose purpose,
                                 const std::function<void()>& done) {
  const auto results = std::make_shared<QList<Kept>>();
  const auto make = [=, folder = session_.gallery.folder(), is_last_work = deferred_.has_value()] {
    Project project = read_project(path, folder, purpose);
    *results = project.results;
    // At the start, the model is the preferences' to choose: they have a way out if it is gone.
    if (is_last_work) project.settings.erase("model");
    return Document::Outcome{project.artwork, project.settings, Context{{}, project.path}};
  };
  document_.edit_slowly(tr("opening the project"), make, [=, this] {
    QList<qint64> ids;
    for (const Kept& kept : *results) ids.append(session_.gallery.add(kept));
    ids.removeAll(0);
    document_.set_results(ids);
    done();
  });
}

void DocumentFiles::restore(const Rendering& result) {
  const auto make = [request = result.request, present = controls_.values()] {
    return Document::Outcome{
        request.image ? Artwork::read(*request.image, request.mask) : Artwork(),
        restored_values(request, present)};
  };
  when_resumed([=, this] { document_.edit_slowly(tr("restoring the result's settings"), make); });
}

Project DocumentFiles::snapshot() const {
  Project project{document_.artwork(), controls_.values(), {}, document_.context().path};
  for (const qint64 id : document_.context().results) {
    if (const std::optional<Kept> kept = session_.gallery.find(id)) project.results.append(*kept);
  }
  return project;
}

void DocumentFiles::save(bool ask) {
  const QString& present = document_.context().path;
  if (!ask && !present.isEmpty()) return write(present);
  QFileDialog* dialog =
      save_dialog(page_, tr("Save the project"), present.isEmpty() ? QDir::homePath() : present,
                  tr("Overpaint projects (*%1)").arg(kProjectSuffix), kProjectSuffix);
  connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
    write(path.endsWith(kProjectSuffix, Qt::CaseInsensitive) ? path : path + kProjectSuffix);
  });
  dialog->open();
}

void DocumentFiles::write(const QString& path) {
  if (std::exchange(is_saving_, true))
    return Q_EMIT failed(tr("The project is still being saved: try again in a moment."));
  in_background(
      this,
      [path, project = snapshot()] {
        write_project(path.toStdString(), project, Purpose::Project);
        return path;
      },
      [this](const QString& written) {
        is_saving_ = false;
        document_.set_path(written);
        Q_EMIT saved(written);
      },
      [this](const QString& cause) {
        is_saving_ = false;
        Q_EMIT failed(cause);
      });
}

}  // namespace overpaint
