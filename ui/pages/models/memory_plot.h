#pragma once

#include <QElapsedTimer>
#include <QWidget>
#include <deque>

class QCustomPlot;
class QLabel;

namespace overpaint {

/// Plots the last two minutes of host or GPU memory, as stacked layers.
class MemoryPlot : public QWidget {
  Q_OBJECT

 public:
  struct Layer {
    QString name;
    int64_t bytes = 0;
  };

  explicit MemoryPlot(const QString& name);

  /// `ours` is all that the engine uses, including `components`. Memory that is neither ours nor
  /// free belongs to other programs.
  void add_sample(const QString& title, QList<Layer> components, int64_t ours, int64_t free,
                  int64_t total);
  /// The latest sample, from the bottom up.
  QList<Layer> layers() const { return samples_.empty() ? QList<Layer>() : samples_.back().second; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void draw();

  QLabel* title_;
  QCustomPlot* plot_;
  QElapsedTimer clock_;
  std::deque<std::pair<double, QList<Layer>>> samples_;
};

}  // namespace overpaint
