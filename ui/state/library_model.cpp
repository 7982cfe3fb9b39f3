#include "state/library_model.h"

#include "settings/settings.h"
#include "state/text.h"

namespace overpaint {
namespace {

constexpr int64_t kStarterBytes = 14'000'000;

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
  connect(&engine, &EngineClient::status, this, [this](const reply::Status& status) {
    host_bytes_ = status.host.total;
    gpu_bytes_ = status.gpu ? status.gpu->total : 0;
  });
}

Job* LibraryModel::refresh(jobs::FolderChange change) {
  // A large new library is shown after a second, and completed in the background.
  change.seconds = 1;
  return scan(change);
}

Job* LibraryModel::scan(const jobs::FolderChange& change) {
  return engine_.submit(jobs::kLibrary, change, this, [this](const reply::Library& library) {
    beginResetModel();
    contents_ = library;
    contents_.files.push_back(
        {.name = kStarterModel,
         .source = kStarterModel,
         .kind = "checkpoint",
         .bytes = kStarterBytes,
         .description = tr("The built-in model: a small demonstration that paints landscapes.")
                            .toStdString()});
    previews_.clear();
    endResetModel();
    if (library.unread) scan({});
  });
}

QStringList LibraryModel::folders() const {
  QStringList names;
  for (const auto& folder : contents_.folders) names.append(text_of(folder.string()));
  return names;
}

void LibraryModel::set_catalogue(const reply::Catalogue& catalogue) {
  for (const auto& model : catalogue.models) licences_[model.name] = model.licence;
  for (const auto& additions : {catalogue.controls, catalogue.additions}) {
    for (const auto& model : additions.value_or(std::vector<reply::Catalogue::Control>()))
      licences_[model.name] = model.licence;
  }
}

QString LibraryModel::facts(int row) const {
  const LibraryEntry& shown = entry(row);
  QStringList parts{kind_label(text_of(shown.kind)),
                    shown.source == kStarterModel ? tr("Built in") : text_of(shown.family),
                    shown.bytes > 0 ? size_text(shown.bytes) : "",
                    licences_.contains(shown.source) ? text_of(licences_.at(shown.source)) : ""};
  if (shown.kind == "checkpoint" && shown.bytes > 0 && host_bytes_ > 0) {
    // A model takes at most its files' size. One that takes more than there is may still run, a
    // component at a time.
    constexpr int64_t kWorkingBytes = 1'500'000'000;
    const int64_t needed = shown.bytes + kWorkingBytes;
    parts.append(needed <= gpu_bytes_   ? tr("Fits on the GPU")
                 : needed > host_bytes_ ? tr("May not fit in memory")
                 : gpu_bytes_ > 0       ? tr("Larger than the GPU's memory")
                                        : tr("Fits in memory"));
  }
  parts.removeAll("");
  return parts.join("  ·  ");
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
  if (role == Qt::AccessibleDescriptionRole) return facts(index.row());
  if (role == Qt::DecorationRole && index.column() == Name) return preview(index.row());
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
