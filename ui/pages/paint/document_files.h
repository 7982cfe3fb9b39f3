#pragma once

#include <QAction>
#include <QWidget>

#include "state/document/autosave.h"

class QMimeData;

namespace overpaint {

class Banner;
class Controls;
class ProjectSaver;
class Restorer;
class Session;

/// Opens, pastes and starts documents. Each action asks before it replaces unsaved work and can be
/// undone, and a bad file leaves the document as it was.
class DocumentFiles : public QObject {
  Q_OBJECT

 public:
  /// What is done with the settings in a picture's metadata.
  enum class SettingsImport : uint8_t { OfferSettings, RestoreSettings, OnlySettings };

  DocumentFiles(Session& session, Document& document, Controls& controls, Banner& notices,
                QWidget* page);

  /// Opens a picture or a project.
  void open(const QString& path, SettingsImport import_mode = SettingsImport::OfferSettings);
  void take(const QMimeData& mime, SettingsImport import_mode);
  static bool can_take(const QMimeData& mime);
  /// Saves the document for the next start. Throws on failure.
  void close() { autosave_.close(); }

  ProjectSaver* const saver;
  Banner* const recovery;
  QAction* const new_text_action;
  QAction* const new_blank_action;
  QAction* const open_action;
  QAction* const sample_action;
  QAction* const paste_action;

 Q_SIGNALS:
  void failed(const QString& cause);

 private:
  void resume();
  void open_sample();
  void offer_recovery();
  void when_resumed(const std::function<void()>& action);
  void start_anew(bool with_canvas);
  void choose_file();
  void paste();
  void read_picture(const std::function<PictureFile()>& source, SettingsImport import_mode);
  void open_layers(const fs::path& path);
  void open_project(const fs::path& path, Purpose purpose, const std::function<void()>& done);
  void reuse(const GeneratedPicture& result);
  void edit(const GeneratedPicture& result);

  Session& session_;
  Document& document_;
  Controls& controls_;
  Banner& notices_;
  QWidget* page_;
  Restorer* restorer_;
  Autosave autosave_;
  /// Actions that wait until the last session's document is open, so that it does not replace their
  /// result.
  std::optional<QList<std::function<void()>>> deferred_{std::in_place};
};

}  // namespace overpaint
