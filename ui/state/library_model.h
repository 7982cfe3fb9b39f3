#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QImage>
#include <QSortFilterProxyModel>

#include "state/engine/engine_client.h"

namespace overpaint {

struct LibraryEntry {
  QString name;
  /// What the engine takes to open it.
  QString source;
  QString kind;
  QString family;
  QString problem;
  QString triggers;
  QString description;
  int64_t context_width = 0;
  int64_t bytes = 0;
  double weight = 1;

  /// What a LoRA or an embedding adds to a prompt.
  QString prompt_words() const;
};

/// The models that the engine finds on its machine. Previews are fetched as views ask for them.
class LibraryModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column : uint8_t { Name, Kind, Family, Size, ColumnCount };

  explicit LibraryModel(EngineClient& engine);

  /// Scans again, after any {"add": folder} or {"remove": folder}.
  Job* refresh(const Json& change = Json::object());

  const LibraryEntry& entry(int row) const { return entries_.at(row); }
  /// Null if it has none, or until it has arrived.
  QImage preview(int row) const;
  const QStringList& folders() const { return folders_; }
  const QStringList& problems() const { return problems_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 Q_SIGNALS:
  void preview_wanted(const QString& source) const;

 private:
  void take(const Json& library);
  void fetch_preview(const QString& source);

  EngineClient& engine_;
  QList<LibraryEntry> entries_;
  QStringList folders_;
  QStringList problems_;
  mutable QCache<QString, QImage> previews_{500};
};

/// The entries of some kinds that fit a model and have all of the words searched for.
class LibraryFilter : public QSortFilterProxyModel {
 public:
  LibraryFilter(LibraryModel& library, QObject* parent);

  /// No kinds means all, and a width of 0 any.
  void narrow(const QStringList& kinds, int64_t context_width, const QString& search);

 protected:
  bool filterAcceptsRow(int row, const QModelIndex& parent) const override;

 private:
  LibraryModel& library_;
  QStringList kinds_;
  int64_t context_width_ = 0;
  QStringList words_;
};

}  // namespace overpaint
