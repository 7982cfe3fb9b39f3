#include "state/library_model.h"

#include <QIcon>
#include <QPixmap>

#include "base/strings.h"
#include "state/text.h"

namespace overpaint {
namespace {

QString kind_label(const QString& kind) {
  static const QHash<QString, QString> labels{{"checkpoint", QObject::tr("Checkpoint")},
                                              {"lora", "LoRA"},
                                              {"embedding", QObject::tr("Embedding")},
                                              {"vae", "VAE"}};
  return labels.value(kind, QObject::tr("Not usable"));
}

QStringList texts_in(const Json& list) {
  QStringList texts;
  for (const Json& text : list) texts.append(text_of(text));
  return texts;
}

}  // namespace

QString LibraryEntry::prompt_words() const {
  if (kind != "lora") return name;
  return (QString("<lora:%1:%2> ").arg(name, QString::number(weight)) + triggers).trimmed();
}

LibraryModel::LibraryModel(EngineClient& engine) : engine_(engine) {
  connect(this, &LibraryModel::preview_wanted, this, &LibraryModel::fetch_preview);
}

Job* LibraryModel::refresh(const Json& change) {
  Job* job = engine_.submit("library", {}, change);
  connect(job, &Job::done, this, [this](const Message& answer) { take(answer.body); });
  return job;
}

QImage LibraryModel::preview(int row) const {
  const QString& source = entry(row).source;
  if (!previews_.contains(source)) {
    previews_.insert(source, new QImage);
    Q_EMIT preview_wanted(source);
  }
  return *previews_[source];
}

int LibraryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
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
  // The user role is what rows are sorted by.
  if (role != Qt::DisplayRole && role != Qt::UserRole) return {};
  if (index.column() != Size) {
    return QStringList{shown.name, kind_label(shown.kind), shown.family}[index.column()];
  }
  if (role == Qt::UserRole) return qint64{shown.bytes};
  return shown.bytes > 0 ? text_of(bytes_text(shown.bytes)) : "";
}

QVariant LibraryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{tr("Name"), tr("Kind"), tr("Family"), tr("Size")}.value(section);
}

void LibraryModel::take(const Json& library) {
  beginResetModel();
  entries_.clear();
  previews_.clear();
  for (const Json& file : library.at("files")) {
    entries_.append({text_at(file, "name"), text_at(file, "source"), text_at(file, "kind"),
                     text_at(file, "family"), text_at(file, "problem"), text_at(file, "triggers"),
                     text_at(file, "description"), file.at("context_width"), file.at("bytes"),
                     file.at("weight")});
  }
  folders_ = texts_in(library.at("folders"));
  problems_ = texts_in(library.at("problems"));
  endResetModel();
}

void LibraryModel::fetch_preview(const QString& source) {
  Job* job = engine_.submit("thumbnail", {}, {{"source", source.toStdString()}});
  connect(job, &Job::done, this, [this, source](const Message& answer) {
    const QImage picture = QImage::fromData(QByteArrayView(*answer.attachments.at(0)), "png");
    const auto row = std::ranges::find(entries_, source, &LibraryEntry::source) - entries_.begin();
    if (picture.isNull() || row == entries_.size()) return;
    previews_.insert(source, new QImage(picture));
    const QModelIndex changed = index(static_cast<int>(row), Name);
    Q_EMIT dataChanged(changed, changed, {Qt::DecorationRole});
  });
}

LibraryFilter::LibraryFilter(LibraryModel& library, QObject* parent)
    : QSortFilterProxyModel(parent), library_(library) {
  setSourceModel(&library);
  setSortRole(Qt::UserRole);
  setSortCaseSensitivity(Qt::CaseInsensitive);
}

void LibraryFilter::narrow(const QStringList& kinds, int64_t context_width, const QString& search) {
  kinds_ = kinds;
  context_width_ = context_width;
  words_ = search.split(' ', Qt::SkipEmptyParts);
  invalidateFilter();
}

bool LibraryFilter::filterAcceptsRow(int row, const QModelIndex&) const {
  const LibraryEntry& entry = library_.entry(row);
  if (!kinds_.isEmpty() && !kinds_.contains(entry.kind)) return false;
  if (context_width_ > 0 && entry.context_width > 0 && entry.context_width != context_width_)
    return false;
  const QString text =
      QStringList{entry.source, entry.kind, entry.family, entry.triggers}.join(' ');
  return std::ranges::all_of(
      words_, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

}  // namespace overpaint
