#pragma once

#include <QImage>
#include <QObject>

#include "state/gallery/gallery_entry.h"
#include "state/store/database.h"

namespace overpaint {

class Preferences;

struct TrashedFile {
  fs::path original;
  fs::path in_trash;
};

/// Everything that is needed to restore a result from the trash.
struct Trashed {
  qint64 id = 0;
  GalleryEntry entry;
  QList<TrashedFile> files = {};
};

/// A named collection of results. A result may be on several boards.
struct Board {
  qint64 id = 0;
  QString name;
  qint64 results = 0;
};

struct FoundResults {
  QList<qint64> ids = {};
  /// The day on which each was made.
  QList<QDate> days = {};
};

/// The index of all results. Errors are reported through `failed`, and never thrown.
class Gallery : public QObject {
  Q_OBJECT

 public:
  /// Version 2 adds the table of references, and version 3 those of boards.
  static constexpr int kVersion = 3;

  explicit Gallery(const Preferences& preferences);

  /// Why the index cannot be saved; empty if it can.
  const QString& problem() const { return database_.problem(); }
  fs::path folder() const;

  /// Writes the files on another thread, then lists the result and calls `done` with its id, or 0.
  void save_result(const GeneratedPicture& result, const std::function<void(qint64)>& done);
  /// Adds an entry that `write_to_gallery` made, unless its key is already listed. An entry without
  /// a file is only looked up. Returns the id, or 0.
  qint64 add(const GalleryEntry& entry, std::optional<qint64> former_id = {});

  std::optional<GalleryEntry> find(qint64 id) const;
  QImage thumbnail(qint64 id) const;
  /// Returns the matching ids, newest first. Each word must occur in the prompt, the model's name,
  /// the seed or the date. A prefix, as in "seed:7", names the column. A board of 0 stands for all
  /// results.
  FoundResults search(const QString& words, bool only_starred, qint64 board = 0) const;
  /// Returns nothing if no result has that file.
  std::optional<GalleryEntry> find_file(const fs::path& file) const;

  /// In the order of their names.
  QList<Board> boards() const;
  /// Returns the id of the board with that name, which is made if there is none, or 0 on failure.
  qint64 add_board(const QString& name);
  void rename_board(qint64 board, const QString& name);
  /// Its results stay in the gallery.
  void remove_board(qint64 board);
  void set_on_board(qint64 board, const QList<qint64>& ids, bool is_on);

  void set_starred(qint64 id, bool starred);
  /// Also trashes the input, unless another result was made from it or `is_input_needed` says so.
  /// Returns nothing if the result could not be moved.
  std::optional<Trashed> move_to_trash(qint64 id);
  /// Returns the result's id, or 0 on failure.
  qint64 restore(const Trashed& trashed);

  std::function<bool(const fs::path& input)> is_input_needed;

 Q_SIGNALS:
  void added(qint64 id);
  void changed(qint64 id);
  void removed(qint64 id);
  void boards_changed();
  void failed(const QString& cause) const;

 private:
  template <class Action>
  auto reporting_errors(const Action& action) const -> decltype(action());
  QByteArray thumbnail_bytes(qint64 id) const;
  bool is_in_use(const fs::path& input) const;

  const Preferences& preferences_;
  Database database_;
};

}  // namespace overpaint
