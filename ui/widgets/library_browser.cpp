#include "widgets/library_browser.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

#include "widgets/empty_state.h"
#include "widgets/model_tile.h"
#include "widgets/parts.h"
#include "widgets/picture_sharing.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

constexpr int kLibraryTileSide = 44;

/// Draws an entry as its preview, its name and a line of facts.
class LibraryRowDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
    return {0, std::max(kLibraryTileSide, 2 * option.fontMetrics.lineSpacing()) + 12};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const QString name = index.data().toString();
    const QRect& area = option.rect;
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(area, theme_colours().offer);
    painter->drawPixmap(area.left() + 6, area.center().y() - kLibraryTileSide / 2 + 1,
                        model_tile(index.data(Qt::DecorationRole).value<QImage>(), name,
                                   kLibraryTileSide, painter->device()->devicePixelRatioF()));
    const QRect lower(QPoint(area.left() + kLibraryTileSide + 16, area.center().y() + 2),
                      area.bottomRight());
    painter->setPen(theme_colours().muted);
    painter->drawText(
        lower, Qt::AlignTop,
        option.fontMetrics.elidedText(index.data(Qt::AccessibleDescriptionRole).toString(),
                                      Qt::ElideRight, lower.width()));
    QFont bold = option.font;
    bold.setBold(true);
    painter->setFont(bold);
    painter->setPen(theme_colours().text);
    painter->drawText(lower.translated(0, -lower.height() - 2), Qt::AlignBottom,
                      QFontMetrics(bold).elidedText(name, Qt::ElideMiddle, lower.width()));
    painter->restore();
  }
};

}  // namespace

/// Filters the library by kind, by the model that entries must fit, and by search words.
class LibraryFilter : public QSortFilterProxyModel {
 public:
  LibraryFilter(LibraryModel& library, QStringList kinds, int64_t context_width, QObject* parent)
      : QSortFilterProxyModel(parent),
        library_(library),
        kinds_(std::move(kinds)),
        context_width_(context_width) {
    setSourceModel(&library);
    setSortRole(Qt::UserRole);
    setSortCaseSensitivity(Qt::CaseInsensitive);
  }

  void set_search(const QString& search) {
    words_ = search.split(' ', Qt::SkipEmptyParts);
    invalidateFilter();
  }

 protected:
  bool filterAcceptsRow(int row, const QModelIndex&) const override {
    const LibraryEntry& entry = library_.entry(row);
    if (!kinds_.isEmpty() && !kinds_.contains(text_of(entry.kind))) return false;
    if (context_width_ > 0 && entry.context_width > 0 && entry.context_width != context_width_)
      return false;
    const QString text =
        text_of(join(Texts{entry.source, entry.kind, entry.family, entry.triggers}, " "));
    return std::ranges::all_of(
        words_, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  }

 private:
  LibraryModel& library_;
  QStringList kinds_;
  int64_t context_width_;
  QStringList words_;
};

LibraryBrowser::LibraryBrowser(LibraryModel& library, const QStringList& kinds,
                               int64_t context_width)
    : library_(library),
      filter_(new LibraryFilter(library, kinds, context_width, this)),
      view_(make_widget<QTreeView>("library")),
      preview_(make_widget<QLabel>("preview")),
      details_(paragraph()) {
  QLineEdit* search =
      line_edit("search", tr("Every word must be in the name, the family or the trigger words"),
                tr("Search names, folders, families and trigger words"));
  search->setClearButtonEnabled(true);
  connect(search, &QLineEdit::textChanged, this, [this](const QString& text) {
    filter_->set_search(text);
    show_details();
  });

  view_->setModel(filter_);
  view_->setRootIsDecorated(false);
  view_->setUniformRowHeights(true);
  view_->setAccessibleName(tr("Models"));
  view_->setItemDelegate(new LibraryRowDelegate(view_));
  view_->setHeaderHidden(true);
  // The other columns are there to sort by.
  for (int column = 1; column < LibraryModel::ColumnCount; ++column) view_->hideColumn(column);
  auto* order = make_widget<QComboBox>("library_order", tr("The order of the list"));
  order->addItems({tr("By name"), tr("By kind"), tr("By family"), tr("By size")});
  connect(order, &QComboBox::currentIndexChanged, this, [this](int column) {
    filter_->sort(column, column == LibraryModel::Size ? Qt::DescendingOrder : Qt::AscendingOrder);
  });
  filter_->sort(LibraryModel::Name);
  show_while_empty(view_, tr("Nothing in your folders matches. The Models page adds a folder of "
                             "your own, or an A1111 or ComfyUI installation."));
  connect(view_, &QTreeView::activated, this, &LibraryBrowser::activated);
  connect(view_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          &LibraryBrowser::show_details);
  const auto choose_first = [this] {
    view_->setCurrentIndex(filter_->index(0, 0));
    show_details();
  };
  connect(filter_, &LibraryFilter::modelReset, this, choose_first);
  connect(filter_, &LibraryFilter::dataChanged, this, &LibraryBrowser::show_details);

  preview_->setFixedSize(104, 104);
  preview_->setScaledContents(true);
  new PictureSharing(preview_, [this] { return mime_of(preview_->pixmap().toImage()); });
  details_->setForegroundRole(QPalette::PlaceholderText);
  details_->setObjectName("details");
  details_->setAlignment(Qt::AlignTop);
  details_->setFixedHeight(preview_->height());
  details_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addLayout(row_of({search, order}), 0, 0, 1, 2);
  grid->addWidget(view_, 1, 0, 1, 2);
  grid->addWidget(details_, 2, 0);
  grid->addWidget(preview_, 2, 1);
  grid->setColumnStretch(0, 1);
  choose_first();
}

std::optional<LibraryEntry> LibraryBrowser::current() const {
  return current_row() < 0 ? std::nullopt : std::optional(library_.entry(current_row()));
}

int LibraryBrowser::current_row() const {
  return filter_->mapToSource(view_->currentIndex()).row();
}

void LibraryBrowser::show_details() {
  const std::optional<LibraryEntry> entry = current();
  preview_->setPixmap(entry ? QPixmap::fromImage(library_.preview(current_row())) : QPixmap());
  QStringList lines;
  if (entry) {
    lines = {text_of(entry->problem.empty() ? entry->source : entry->problem),
             entry->triggers.empty() ? "" : tr("Trigger words: %1").arg(text_of(entry->triggers)),
             text_of(entry->description)};
    lines.removeAll("");
  } else {
    lines = {tr("Choose an entry to see its file, its trigger words and its notes.")};
  }
  details_->setText(lines.join('\n'));
  Q_EMIT current_changed();
}

void pick_from_library(QWidget* parent, const QString& title, LibraryBrowser* browser,
                       const std::function<void(const LibraryEntry&)>& chosen) {
  auto* dialog = new QDialog(parent);
  dialog->setObjectName("picker");
  dialog->setWindowTitle(title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  QPushButton* accept = buttons->button(QDialogButtonBox::Ok);
  accept->setObjectName("pick");
  accept->setEnabled(browser->current().has_value());
  dialog->setLayout(column_of({browser, buttons}));
  QObject::connect(browser, &LibraryBrowser::current_changed, accept,
                   [=] { accept->setEnabled(browser->current().has_value()); });
  QObject::connect(browser, &LibraryBrowser::activated, dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(
      dialog, &QDialog::accepted, parent, [=] { chosen(browser->current().value()); },
      Qt::SingleShotConnection);
  dialog->resize(680, 560);
  dialog->open();
}

}  // namespace overpaint
