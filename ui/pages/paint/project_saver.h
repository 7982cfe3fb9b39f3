#pragma once

#include <QMessageBox>
#include <QPointer>

#include "state/document/project_file.h"

namespace overpaint {

class Controls;

/// Where a new picture on the canvas comes from. One from outside does not belong to the saved
/// project, and must not be saved over it.
enum class Origin : uint8_t { ThisProject, Outside };

/// Saves the document as a project, and asks before unsaved work is replaced.
class ProjectSaver : public QObject {
  Q_OBJECT

 public:
  using Continuation = std::function<void()>;

  ProjectSaver(Document& document, Controls& controls, Gallery& gallery, QWidget* page);

  Project snapshot() const;
  /// Calls `then` at once if work from `origin` would replace nothing unsaved. Otherwise it asks,
  /// and calls `then` after Save or Don't save, but not after Cancel or a failed save.
  void confirm_loss(Origin origin, const Continuation& then);
  /// Calls `confirm_loss`, and then applies the edit.
  void replace_work(
      const QString& label, const Document::State& outcome, Origin origin,
      const Continuation& done = [] {});

  QAction* const save_action;
  QAction* const save_as_action;

 Q_SIGNALS:
  void saved(const QString& path);
  void failed(const QString& cause);

 private:
  void save(const Continuation& then);
  void save_as(const Continuation& then);
  void write(const QString& path, const Continuation& then);
  /// Makes a message box, and closes any earlier one.
  QMessageBox* ask(const QString& text, const QString& detail,
                   QMessageBox::StandardButtons answers);

  Document& document_;
  Controls& controls_;
  Gallery& gallery_;
  QWidget* page_;
  QPointer<QMessageBox> question_;
  bool is_saving_ = false;
};

}  // namespace overpaint
