#pragma once

#include <QWidget>

class QPlainTextEdit;

namespace overpaint {

class LibraryModel;
class NumberEditor;

/// A slider and the trigger words for each `<lora:name:weight>` in the prompt, which stays the one
/// place where they are stored.
class LoraList : public QWidget {
  Q_OBJECT

 public:
  LoraList(const LibraryModel& library, QPlainTextEdit& prompt);

 Q_SIGNALS:
  void words_chosen(const QString& words);

 private:
  void follow_prompt();
  QWidget* make_row(int index, const QString& name);
  /// Without a weight, the tag is removed.
  void rewrite_tag(int index, std::optional<double> weight);

  const LibraryModel& library_;
  QPlainTextEdit& prompt_;
  QStringList names_;
  QList<NumberEditor*> weights_;
  bool is_being_set_ = false;
};

}  // namespace overpaint
