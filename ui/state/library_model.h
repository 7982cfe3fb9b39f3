#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QImage>

#include "state/engine/engine_client.h"

namespace overpaint {

using reply::LibraryEntry;

/// The words that use a LoRA or an embedding in a prompt.
QString prompt_words(const LibraryEntry& entry);

/// The models that the engine finds on its machine, and the built-in one. Previews are fetched as
/// views ask for them.
class LibraryModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column : uint8_t { Name, Kind, Family, Size, ColumnCount };

  explicit LibraryModel(EngineClient& engine);

  /// Makes the change, if any, and scans the folders again.
  Job* refresh(jobs::FolderChange change = {});

  const reply::Library& contents() const { return contents_; }
  const LibraryEntry& entry(int row) const { return contents_.files.at(row); }
  /// The image is null if the model has no preview, or until the preview has arrived.
  QImage preview(int row) const;
  QStringList folders() const;
  /// Gives the published entries their licences.
  void set_catalogue(const reply::Catalogue& catalogue);
  /// One line on an entry's kind, family, size and licence, and on whether it fits in memory.
  QString facts(int row) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 Q_SIGNALS:
  void preview_requested(const QString& source) const;

 private:
  Job* scan(const jobs::FolderChange& change);
  void fetch_preview(const QString& source);

  EngineClient& engine_;
  reply::Library contents_;
  /// Those of the published models, by their sources.
  std::map<std::string, std::string> licences_;
  /// Main memory and that of any GPU, in bytes; 0 until the engine has said.
  int64_t host_bytes_ = 0;
  int64_t gpu_bytes_ = 0;
  mutable QCache<QString, QImage> previews_{500};
};

}  // namespace overpaint
