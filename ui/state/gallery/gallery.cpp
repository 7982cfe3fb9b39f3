#include "state/gallery/gallery.h"

#include <QFile>

#include "media/parameters.h"
#include "state/background.h"
#include "state/store/preferences.h"
#include "state/text.h"

namespace overpaint {
namespace {

// The searched columns are kept in lower case, since SQLite folds only ASCII. The bulky ones have a
// table of their own, which a search does not read.
const QStringList kGalleryTables{
    R"(CREATE TABLE IF NOT EXISTS results (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE,
       prompt TEXT, model TEXT, seed TEXT, date TEXT, starred INTEGER))",
    R"(CREATE TABLE IF NOT EXISTS details (id INTEGER PRIMARY KEY, created INTEGER, file TEXT,
       input TEXT, mask TEXT, settings TEXT, thumbnail BLOB))",
    "CREATE TABLE IF NOT EXISTS automatic (id INTEGER PRIMARY KEY, names TEXT)",
    R"(CREATE TABLE IF NOT EXISTS reference_files (id INTEGER, position INTEGER, file TEXT,
       PRIMARY KEY (id, position)))",
    "CREATE TABLE IF NOT EXISTS boards (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE)",
    // A trashed result keeps its rows here, so that it returns to its boards.
    "CREATE TABLE IF NOT EXISTS on_board (board INTEGER, id INTEGER, PRIMARY KEY (board, id))",
    "CREATE INDEX IF NOT EXISTS by_reference ON reference_files (file)",
    "CREATE INDEX IF NOT EXISTS by_input ON details (input)",
    "CREATE INDEX IF NOT EXISTS by_mask ON details (mask)"};

TrashedFile put_in_trash(const fs::path& path) {
  QFile file(path);
  if (!file.moveToTrash()) {
    throw Error("The file ", path,
                " cannot be moved to the trash, so it is kept: ", file.errorString().toStdString(),
                ".");
  }
  return {path, file.filesystemFileName()};
}

/// Moves a file back from the desktop's trash, unless the same one has been made again since.
void take_from_trash(const TrashedFile& file) {
  if (fs::exists(file.original)) return;
  make_folder(file.original.parent_path());
  std::error_code error;
  fs::rename(file.in_trash, file.original, error);
  if (error) {
    throw Error("The file ", file.original,
                " cannot be brought back from the trash: ", error.message(), ".");
  }
  // The freedesktop.org trash has a record under info/ for each of its files/.
  QFile::remove(file.in_trash.parent_path().parent_path() / "info" /
                (file.in_trash.filename().string() + ".trashinfo"));
}

}  // namespace

template <class Action>
auto Gallery::reporting_errors(const Action& action) const -> decltype(action()) try {
  return action();
} catch (const Error& error) {
  Q_EMIT failed(error.what());
  return decltype(action())();
}

Gallery::Gallery(const Preferences& preferences)
    : preferences_(preferences),
      database_(data_folder() / "gallery.sqlite", kVersion, kGalleryTables) {}

fs::path Gallery::folder() const { return preferences_.gallery_folder().toStdString(); }

void Gallery::save_result(const GeneratedPicture& result, const std::function<void(qint64)>& done) {
  in_background(
      this,
      [result, place = folder()] {
        return write_to_gallery(result, place, QDateTime::currentDateTime());
      },
      [this, done](const GalleryEntry& entry) {
        const qint64 id = add(entry);
        if (id == 0)
          Q_EMIT failed(tr("The result is saved as %1, but the gallery does not list it.")
                            .arg(text_of(entry.file.string())));
        // A picture that is generated twice is stored only once.
        const std::optional<GalleryEntry> listed = find(id);
        if (listed && listed->file != entry.file) QFile::remove(entry.file);
        done(id);
      },
      [this, done](const QString& cause) {
        Q_EMIT failed(tr("%1 The result is not in the gallery: export it, or choose another folder "
                         "in Settings.")
                          .arg(cause));
        done(0);
      },
      serial_pool());
}

qint64 Gallery::add(const GalleryEntry& entry, std::optional<qint64> former_id) {
  return reporting_errors([&] {
    qint64 id =
        database_.numbers("SELECT id FROM results WHERE key = ?", {text_of(entry.key)}).value(0);
    if (entry.file.empty()) return id;
    if (const std::optional<GalleryEntry> listed = find(id); listed && fs::exists(listed->file))
      return id;
    const auto searched = [](const std::string& text) {
      return QString("%1").arg(text_of(text).toLower());
    };
    const bool is_new = id == 0;
    database_.transaction([&] {
      if (is_new) {
        id = database_
                 .run("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                      {former_id ? QVariant(*former_id) : QVariant(), text_of(entry.key),
                       searched(entry.settings.value("prompt", "")),
                       searched(model_label(entry.settings.value("model", ""))),
                       searched(json_text(entry.settings.value("seed", Json(0)))),
                       entry.created.date().toString(Qt::ISODate), entry.starred})
                 .lastInsertId()
                 .toLongLong();
      }
      database_.run("REPLACE INTO details VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {id, entry.created.toMSecsSinceEpoch(), text_of(entry.file.string()),
                     text_of(entry.input.string()), text_of(entry.mask.string()),
                     text_of(json_text(entry.settings)), entry.thumbnail});
      for (int position = 0; const fs::path& file : entry.references)
        database_.run("REPLACE INTO reference_files VALUES (?, ?, ?)",
                      {id, position++, text_of(file.string())});
      if (entry.automatic) {
        database_.run("REPLACE INTO automatic VALUES (?, ?)",
                      {id, text_of(json_text(*entry.automatic))});
      }
    });
    if (is_new) {
      Q_EMIT added(id);
    } else {
      Q_EMIT changed(id);
    }
    return id;
  });
}

std::optional<GalleryEntry> Gallery::find(qint64 id) const {
  return reporting_errors([&]() -> std::optional<GalleryEntry> {
    QSqlQuery row = database_.run(
        "SELECT key, file, input, mask, settings, created, starred, names FROM results "
        "JOIN details USING (id) LEFT JOIN automatic USING (id) WHERE id = ?",
        {id});
    if (!row.next()) return std::nullopt;
    const auto text = [&](int column) { return row.value(column).toString().toStdString(); };
    AutomaticSettings automatic;
    if (!row.isNull(7)) automatic = parse_json(text(7), "the gallery").get<Texts>();
    GalleryEntry entry{text(0),
                       text(1),
                       text(2),
                       text(3),
                       parse_json(text(4), "the gallery"),
                       QDateTime::fromMSecsSinceEpoch(row.value(5).toLongLong()),
                       row.value(6).toBool(),
                       automatic};
    for (QSqlQuery files =
             database_.run("SELECT file FROM reference_files WHERE id = ? ORDER BY position", {id});
         files.next();)
      entry.references.emplace_back(files.value(0).toString().toStdString());
    return entry;
  });
}

QImage Gallery::thumbnail(qint64 id) const {
  return reporting_errors([&] { return QImage::fromData(thumbnail_bytes(id), "jpeg"); });
}

QByteArray Gallery::thumbnail_bytes(qint64 id) const {
  QSqlQuery row = database_.run("SELECT thumbnail FROM details WHERE id = ?", {id});
  return row.next() ? row.value(0).toByteArray() : QByteArray();
}

FoundResults Gallery::search(const QString& words, bool only_starred, qint64 board) const {
  constexpr int kMostWords = 100;
  const QStringList columns{"prompt", "model", "seed", "date"};
  QString statement = "SELECT id, julianday(date, '+12 hours') FROM results WHERE starred >= ?";
  QVariantList values{only_starred};
  if (board != 0) {
    statement += " AND id IN (SELECT id FROM on_board WHERE board = ?)";
    values.append(board);
  }
  for (const QString& word :
       words.toLower().simplified().split(' ', Qt::SkipEmptyParts).mid(0, kMostWords)) {
    const QString column = word.section(':', 0, 0);
    const bool is_narrowed = word.contains(':') && columns.contains(column);
    if (is_narrowed && word.endsWith(':')) continue;
    QStringList tests;
    for (const QString& each : is_narrowed ? QStringList{column} : columns) {
      tests.append(is_narrowed && each == "seed" ? "seed = ?" : "instr(" + each + ", ?)");
      values.append(is_narrowed ? word.section(':', 1) : word);
    }
    statement += " AND (" + tests.join(" OR ") + ")";
  }
  return reporting_errors([&] {
    FoundResults found;
    for (QSqlQuery row = database_.run(statement + " ORDER BY id DESC", values); row.next();) {
      found.ids.append(row.value(0).toLongLong());
      found.days.append(QDate::fromJulianDay(row.value(1).toLongLong()));
    }
    return found;
  });
}

std::optional<GalleryEntry> Gallery::find_file(const fs::path& file) const {
  return find(reporting_errors([&] {
    return database_.numbers("SELECT id FROM details WHERE file = ?", {text_of(file.string())})
        .value(0);
  }));
}

QList<Board> Gallery::boards() const {
  return reporting_errors([&] {
    QList<Board> all;
    for (QSqlQuery row = database_.run(
             "SELECT id, name, (SELECT count(*) FROM on_board JOIN results USING (id) "
             "WHERE board = boards.id) FROM boards ORDER BY name COLLATE NOCASE");
         row.next();)
      all.append({row.value(0).toLongLong(), row.value(1).toString(), row.value(2).toLongLong()});
    return all;
  });
}

qint64 Gallery::add_board(const QString& name) {
  const qint64 board = reporting_errors([&] {
    database_.run("INSERT OR IGNORE INTO boards (name) VALUES (?)", {name});
    return database_.numbers("SELECT id FROM boards WHERE name = ?", {name}).value(0);
  });
  Q_EMIT boards_changed();
  return board;
}

void Gallery::rename_board(qint64 board, const QString& name) {
  reporting_errors([&] {
    if (!database_.numbers("SELECT id FROM boards WHERE name = ? AND id != ?", {name, board})
             .isEmpty())
      return Q_EMIT failed(tr("Another board is called “%1”.").arg(name));
    database_.run("UPDATE boards SET name = ? WHERE id = ?", {name, board});
  });
  Q_EMIT boards_changed();
}

void Gallery::remove_board(qint64 board) {
  reporting_errors([&] {
    database_.transaction([&] {
      database_.run("DELETE FROM on_board WHERE board = ?", {board});
      database_.run("DELETE FROM boards WHERE id = ?", {board});
    });
  });
  Q_EMIT boards_changed();
}

void Gallery::set_on_board(qint64 board, const QList<qint64>& ids, bool is_on) {
  const QString statement = is_on ? "REPLACE INTO on_board VALUES (?, ?)"
                                  : "DELETE FROM on_board WHERE board = ? AND id = ?";
  reporting_errors([&] {
    database_.transaction([&] {
      for (const qint64 id : ids) database_.run(statement, {board, id});
    });
  });
  Q_EMIT boards_changed();
}

void Gallery::set_starred(qint64 id, bool starred) {
  reporting_errors(
      [&] { database_.run("UPDATE results SET starred = ? WHERE id = ?", {starred, id}); });
  Q_EMIT changed(id);
}

std::optional<Trashed> Gallery::move_to_trash(qint64 id) {
  return reporting_errors([&]() -> std::optional<Trashed> {
    const std::optional<GalleryEntry> entry = find(id);
    if (!entry) return std::nullopt;
    Trashed trashed{id, *entry};
    trashed.entry.thumbnail = thumbnail_bytes(id);
    if (fs::exists(entry->file)) trashed.files.append(put_in_trash(entry->file));
    try {
      database_.transaction([&] {
        for (const QString table : {"results", "details", "automatic", "reference_files"})
          database_.run("DELETE FROM " + table + " WHERE id = ?", {id});
      });
    } catch (const Error&) {
      std::ranges::for_each(trashed.files, take_from_trash);
      throw;
    }
    std::vector<fs::path> inputs = entry->references;
    inputs.insert(inputs.end(), {entry->input, entry->mask});
    for (const fs::path& input : inputs) {
      if (!is_stored_input(input) || !fs::exists(input) || is_in_use(input)) continue;
      if (QFile file(input); file.moveToTrash())
        trashed.files.append({input, file.filesystemFileName()});
    }
    Q_EMIT removed(id);
    return trashed;
  });
}

qint64 Gallery::restore(const Trashed& trashed) {
  return reporting_errors([&] {
    std::ranges::for_each(trashed.files, take_from_trash);
    return add(trashed.entry, trashed.id);
  });
}

bool Gallery::is_in_use(const fs::path& input) const {
  const QString path = text_of(input.string());
  const QList<qint64> users = database_.numbers(
      "SELECT id FROM details WHERE input = ? OR mask = ? UNION ALL "
      "SELECT id FROM reference_files WHERE file = ? LIMIT 1",
      {path, path, path});
  return !users.isEmpty() || (is_input_needed && is_input_needed(input));
}

}  // namespace overpaint
