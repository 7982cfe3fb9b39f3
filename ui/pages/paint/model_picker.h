#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QComboBox;
class QLabel;

namespace overpaint {

class LibraryModel;

/// Chooses a model from the user's library, by any hub name, or as a file or a folder.
class ModelPicker : public QWidget {
  Q_OBJECT

 public:
  explicit ModelPicker(LibraryModel& library);

  /// The model's name for the engine; empty for the engine's default.
  QString name() const;
  bool has_unentered_name() const { return !name().isEmpty() && name() != entered_; }

  void set_catalogue(const reply::Catalogue& catalogue);
  void choose(const QString& name);
  /// Shows the model's description, and adds the model to the list.
  void show_description(const reply::Description& description);
  /// Shows the name of a model that is being opened. If `end_pending` comes without a description,
  /// the previous model's name returns.
  void set_pending(const QString& name);
  void end_pending(const QString& name);

 Q_SIGNALS:
  void chosen(const QString& name);

 protected:
  /// The wheel scrolls past the list, since each of its steps would open or download a model.
  bool eventFilter(QObject* list, QEvent* event) override;

 private:
  /// Lists the library's checkpoints, the catalogue, and any other model that has been opened.
  void fill_list();

  const LibraryModel& library_;
  reply::Catalogue catalogue_;
  QStringList opened_;
  QComboBox* names_;
  QLabel* description_;
  QString entered_;
  QString described_;
};

}  // namespace overpaint
