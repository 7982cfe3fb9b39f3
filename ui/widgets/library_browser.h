#pragma once

#include <QWidget>

#include "state/library_model.h"

class QLabel;
class QTreeView;

namespace overpaint {

class LibraryFilter;

/// Searches the library, and shows the chosen entry's preview, trigger words and notes.
class LibraryBrowser : public QWidget {
  Q_OBJECT

 public:
  /// Shows only entries of those kinds that fit a model with that context width. An empty
  /// list accepts every kind, and a width of 0 accepts every model.
  explicit LibraryBrowser(LibraryModel& library, const QStringList& kinds = {},
                          int64_t context_width = 0);

  std::optional<LibraryEntry> current() const;

 Q_SIGNALS:
  void current_changed();
  void activated();

 private:
  int current_row() const;
  void show_details();

  LibraryModel& library_;
  LibraryFilter* filter_;
  QTreeView* view_;
  QLabel* preview_;
  QLabel* details_;
};

/// Opens a dialog over a LibraryBrowser, and calls `chosen` unless it is cancelled.
void pick_from_library(QWidget* parent, const QString& title, LibraryBrowser* browser,
                       const std::function<void(const LibraryEntry&)>& chosen);

}  // namespace overpaint
