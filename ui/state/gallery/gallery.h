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

/// What it takes to bring a result back from the trash.
struct Trashed {
  qint64 id = 0;
  Kept kept;
  QList<TrashedFile> files = {};
};

/// The index of every result. What goes wrong with it is told through `failed`, not thrown.
class Gallery : public QObject {
  Q_OBJECT

 public:
  static constexpr int kVersion = 1;

  explicit Gallery(const Preferences& preferences);

  /// Why it will be forgotten when the studio closes; empty if all is well.
  const QString& problem() const { return database_.problem(); }
  fs::path folder() const;

  /// Writes the files on another thread, then lists the result and calls `done` with its id, or 0.
  void keep(const Rendering& result, const std::function<void(qint64)>& done);
  /// Lists what `write_to_gallery` wrote, unless its key is listed. With a key alone, it only looks
  /// that up. Gives the id, or 0.
  qint64 add(const Kept& kept, std::optional<qint64> former_id = {});

  std::optional<Kept> find(qint64 id) const;
  QImage thumbnail(qint64 id) const;
  /// Newest first. Each word must be in the prompt, the model's name, the seed or the date, or in
  /// the one of them that it names, as in "seed:7".
  QList<qint64> search(const QString& words, bool only_starred) const;

  void set_starred(qint64 id, bool starred);
  /// Takes the input along, unless another result was made from it or `is_input_needed` says so.
  /// Gives nothing if the result stays.
  std::optional<Trashed> move_to_trash(qint64 id);
  /// Gives the result's id, or 0.
  qint64 restore(const Trashed& trashed);

  std::function<bool(const fs::path& input)> is_input_needed;

 Q_SIGNALS:
  void added(qint64 id);
  void changed(qint64 id);
  void removed(qint64 id);
  void failed(const QString& cause) const;

 private:
  template <class Action>
  auto guarded(const Action& action) const -> decltype(action());
  QByteArray thumbnail_bytes(qint64 id) const;
  bool is_in_use(const fs::path& input) const;

  const Preferences& preferences_;
  Database database_;
};

}  // namespace overpaint
