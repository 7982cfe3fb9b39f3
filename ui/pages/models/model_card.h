#pragma once

#include <QFrame>

class QLabel;
class QProgressBar;
class QPushButton;

namespace overpaint {

class Session;

/// A model that can be downloaded, with one button that downloads, pauses, resumes or uses it.
class ModelCard : public QFrame {
  Q_OBJECT

 public:
  struct Model {
    QString name;
    QString title;
    /// Such as its size and its licence.
    QStringList facts = {};
    bool is_installed = false;
    bool can_paint = false;
  };

  /// Its button is named "get_<name>", and its line of facts or progress "facts_<name>".
  ModelCard(Session& session, Model model);

  const QString& name() const { return model_.name; }
  void show_state();

 Q_SIGNALS:
  void download_requested(const QString& name);

 private:
  void act();

  Session& session_;
  Model model_;
  QLabel* facts_;
  QProgressBar* progress_;
  QPushButton* button_;
};

}  // namespace overpaint
