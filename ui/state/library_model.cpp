#include "state/library_model.h"

#include <QIcon>
#include <QPixmap>

#include "state/text.h"

namespace overpaint {
namespace {

QString kind_label(const QString& kind) {
  static const QHash<QString, QString> labels{{"checkpoint", QObject::tr("Checkpoint")},
                                              {"lora", "LoRA"},
                                              {"embedding", QObject::tr("Embedding")},
                                              {"text_encoder", QObject::tr("Text encoder")},
                                              {"controlnet", "ControlNet"},
                                              {"ip_adapter", "IP-Adapter"},
                                              {"image_encoder", QObject::tr("Image encoder")},
                                              {"depth_estimator", QObject::tr("Depth model")},
                                              {"upscaler", QObject::tr("Upscaler")},
                                              {"preview_decoder", QObject::tr("Preview decoder")},
                                              {"segmenter", QObject::tr("Selection model")},
                                              {"vae", "VAE"}};
  return labels.value(kind, QObject::tr("Not usable"));
}

}  // namespace

QString prompt_words(const LibraryEntry& entry) {
  if (entry.kind != "lora") return text_of(entry.name);
  return text_of(str("<lora:", entry.name, ":", entry.weight, "> ", entry.triggers)).trimmed();
}

LibraryModel::LibraryModel(EngineClient& engine) : engine_(engine) {
  connect(this, &LibraryModel::preview_requested, this, &LibraryModel::fetch_preview);
}

Job* LibraryModel::refresh(const jobs::FolderChange& change) {
  return engine_.submit(jobs::kLibrary, change, this, [this](const reply::Library& library) {
    beginResetModel();
    contents_ = library;
    previews_.clear();
    endResetModel();
  });
}

QStringList LibraryModel::folders() const {
  QStringList names;
  for (const auto& folder : contents_.folders) names.append(text_of(folder.string()));
  return names;
}

QImage LibraryModel::preview(int row) const {
  const QString source = text_of(entry(row).source);
  if (!previews_.contains(source)) {
    previews_.insert(source, new QImage);
    Q_EMIT preview_requested(source);
  }
  return *previews_[source];
}

int LibraryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(contents_.files.size());
}

int LibraryModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QVariant LibraryModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const LibraryEntry& shown = entry(index.row());
  if (role == Qt::DecorationRole && index.column() == Name) {
    const QImage picture = preview(index.row());
    QPixmap blank(32, 32);
    blank.fill(QColor(128, 128, 128, 30));
    return QIcon(picture.isNull() ? blank : QPixmap::fromImage(picture));
  }
  // Rows are sorted by the user role.
  if (role != Qt::DisplayRole && role != Qt::UserRole) return {};
  if (index.column() != Size) {
    return QStringList{text_of(shown.name), kind_label(text_of(shown.kind)),
                       text_of(shown.family)}[index.column()];
  }
  if (role == Qt::UserRole) return qint64{shown.bytes};
  return shown.bytes > 0 ? size_text(shown.bytes) : "";
}

QVariant LibraryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{tr("Name"), tr("Kind"), tr("Family"), tr("Size")}.value(section);
}

void LibraryModel::fetch_preview(const QString& source) {
  engine_.submit(jobs::kThumbnail, {source.toStdString()}, this,
                 [this, source](const reply::Thumbnail& thumbnail) {
                   const QImage picture =
                       QImage::fromData(QByteArrayView(*thumbnail.attachments.front()), "png");
                   const auto& files = contents_.files;
                   const auto row =
                       std::ranges::find(files, source.toStdString(), &LibraryEntry::source) -
                       files.begin();
                   if (picture.isNull() || row == std::ssize(files)) return;
                   previews_.insert(source, new QImage(picture));
                   const QModelIndex changed = index(static_cast<int>(row), Name);
                   Q_EMIT dataChanged(changed, changed, {Qt::DecorationRole});
                 });
}

}  // namespace overpaint
