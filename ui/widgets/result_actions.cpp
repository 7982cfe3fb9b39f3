#include "widgets/result_actions.h"

#include "media/picture.h"
#include "state/background.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/export_dialog.h"
#include "widgets/parts.h"

namespace overpaint {

ResultActions::ResultActions(Session& session, QWidget* window)
    : QObject(window),
      reuse(make_action(this, "reuse", tr("&Use as picture"), {"Ctrl+U"},
                        tr("Put this result on the canvas, to work on it further"),
                        [this] { Q_EMIT session_.reuse_requested(result_.value()); })),
      edit(make_action(this, "edit_result", tr("E&dit this picture"), {"Ctrl+Shift+D"},
                       tr("Make this result the reference, and say what should change"),
                       [this] { Q_EMIT session_.edit_requested(result_.value()); })),
      restore(make_action(this, "recipe", tr("&Restore its settings and input"), {"Ctrl+Shift+U"},
                          tr("Bring back the settings, picture and mask that made this result"),
                          [this] { Q_EMIT session_.restore_requested(result_.value()); })),
      export_with_settings(
          make_action(this, "export", tr("&Export the result…"), {"Ctrl+E"},
                      tr("Save the result as a PNG, JPEG or WebP that carries its settings"),
                      [this] { choose_destination(true); })),
      export_pixels(make_action(this, "export_bare", tr("Export the result &without settings…"),
                                {"Ctrl+Shift+E"}, tr("Save the result's pixels alone"),
                                [this] { choose_destination(false); })),
      star(checkable(make_action(this, "star", tr("&Star"), {"Ctrl+D"},
                                 tr("Mark the result, to find it again"),
                                 [this](bool starred) {
                                   for (const qint64 id : QList(ids_))
                                     session_.gallery.set_starred(id, starred);
                                 }))),
      trash(make_action(this, "trash", tr("Move to the &trash"), {"Ctrl+Del"},
                        tr("Move the result from the gallery to the desktop's trash"),
                        [this] { Q_EMIT trash_requested(QList(ids_)); })),
      session_(session),
      window_(window) {
  for (const auto& [action, label] : {std::pair(reuse, tr("Use")),
                                      {edit, tr("Edit")},
                                      {restore, tr("Restore")},
                                      {export_with_settings, tr("Export")},
                                      {star, tr("Star")},
                                      {trash, tr("Trash")}})
    labelled(action, label);
  // A key that is held down must not empty the gallery.
  trash->setAutoRepeat(false);
  set_result({}, {});
}

void ResultActions::set_result(const std::optional<GeneratedPicture>& result,
                               const QList<qint64>& ids) {
  result_ = result;
  ids_ = ids;
  for (QAction* action : {reuse, edit, restore, export_with_settings, export_pixels})
    action->setEnabled(result.has_value());
  for (QAction* action : {star, trash}) action->setEnabled(!ids.isEmpty());
  star->setChecked(session_.gallery.find(ids.value(0)).value_or(GalleryEntry()).starred);
}

void ResultActions::choose_destination(bool with_settings) {
  // A job may finish while the dialog is open, and it is this result that the user means.
  const auto save = [this, with_settings, png = result_->png](const QString& path) {
    const auto write = [=] {
      const QImage image = read_image({"result", png});
      write_file(path.toStdString(),
                 encode_for(path.toStdString(), image,
                            with_settings ? image.text("parameters").toStdString() : ""));
      return path;
    };
    in_background(
        this, write, [this](const QString& written) { Q_EMIT exported(written); },
        [this](const QString& cause) { Q_EMIT failed(cause); });
  };
  ask_where_to_export(window_, tr("Export the result"),
                      "PNG (*.png);;JPEG (*.jpg *.jpeg);;WebP (*.webp)",
                      QString("overpaint-%1.png").arg(result_->request.seed.value_or(0)),
                      session_.preferences, save);
}

}  // namespace overpaint
