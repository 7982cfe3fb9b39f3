#pragma once

#include <QTreeWidget>

#include "protocol/replies.h"

namespace overpaint {

/// The captions with their pictures, those with a problem first. Text that is cut off is struck
/// out.
class CaptionTable : public QTreeWidget {
  Q_OBJECT

 public:
  enum Column : uint8_t { Item, Tokens, Caption };

  CaptionTable();

  void show_captions(const reply::Embedding& report);
  bool has_problem(const QString& problem) const;

 protected:
  /// Reads the thumbnails of the rows that come into view.
  void paintEvent(QPaintEvent* event) override;

 private:
  void add_row(const reply::Embedding::Caption& caption);
  void read_thumbnail(const QModelIndex& row, const QString& picture);
};

}  // namespace overpaint
