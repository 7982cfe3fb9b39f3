#pragma once

#include <QWidget>

#include "settings/request.h"

class QLineEdit;
class QPlainTextEdit;
class QToolButton;

namespace overpaint {

class ModelPicker;
class NumberField;

/// The settings of a picture.
class Controls : public QWidget {
  Q_OBJECT

 public:
  Controls();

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

  QPlainTextEdit* prompt_;
  QPlainTextEdit* negative_;
  NumberField* strength_;
  NumberField* steps_;
  NumberField* guidance_;
  QLineEdit* seed_;
  QToolButton* reuse_seed_;
  uint64_t last_seed_ = 0;
};

}  // namespace overpaint
