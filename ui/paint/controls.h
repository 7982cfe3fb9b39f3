#pragma once

#include <QWidget>

#include "settings/request.h"

class QComboBox;
class QLineEdit;
class QPlainTextEdit;
class QToolButton;

namespace overpaint {

class ModelPicker;
class NumberField;
class Session;

/// The settings of a picture.
class Controls : public QWidget {
  Q_OBJECT

 public:
  explicit Controls(Session& session);

  /// What the user has chosen; the rest is left to the model. Throws InputError.
  Request request() const;

  void set_prompt(const QString& prompt);
  void set_defaults(const Request& defaults);
  void set_has_picture(bool has_picture);
  /// Offers the seed for reuse.
  void set_last_seed(uint64_t seed);

  ModelPicker* const model;

 private:
  QWidget* seed_row();
  static QComboBox* choice(const char* setting, const QStringList& labels);
  void add_to_prompt(const QString& words);

  QPlainTextEdit* prompt_;
  QPlainTextEdit* negative_;
  NumberField* strength_;
  NumberField* steps_;
  NumberField* guidance_;
  QLineEdit* seed_;
  QToolButton* reuse_seed_;
  QComboBox* profile_;
  QComboBox* syntax_;
  uint64_t last_seed_ = 0;
};

}  // namespace overpaint
