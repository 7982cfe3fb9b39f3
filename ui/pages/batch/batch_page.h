#pragma once

#include <QTimer>
#include <QWidget>

#include "batch/batch.h"

class QLabel;
class QPushButton;

namespace overpaint {

class AxisRow;
class Banner;
class Form;
class GridView;
class PresetMenu;
class Session;

/// Builds a batch from the Paint page's settings or from a preset, queues it, and shows its grid.
class BatchPage : public QWidget {
  Q_OBJECT

 public:
  explicit BatchPage(Session& session);

  /// Without a preset, the batch starts from the Paint page's settings.
  void apply_preset(const std::optional<Preset>& preset);
  void show_job(qint64 id);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_form();
  QLayout* make_source();
  QWidget* make_sweeps();
  QLayout* make_grid();
  /// False if the setting does not apply to the batch's model, as far as that is known.
  bool applies(const std::string& setting) const;
  void show_applicable();
  /// Returns the preset that the form describes. Throws InputError.
  Preset preset() const;
  void count_pictures();
  /// Shows the number of pictures or, if the batch cannot be made, the reason.
  void show_count(const QString& text, bool is_valid);
  void add_to_queue();
  void show_batch(const std::shared_ptr<const Batch>& batch, qint64 id);
  void show_progress();

  Session& session_;
  std::optional<Preset> base_;
  Form* form_ = nullptr;
  PresetMenu* presets_ = nullptr;
  QPushButton* source_ = nullptr;
  QPushButton* queue_button_ = nullptr;
  QList<AxisRow*> rows_;
  QLabel* description_;
  QLabel* count_;
  QLabel* progress_;
  Banner* errors_;
  Banner* notices_;
  GridView* view_;
  QTimer count_timer_;
  qint64 shown_job_ = 0;
};

}  // namespace overpaint
