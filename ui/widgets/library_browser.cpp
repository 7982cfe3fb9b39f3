#include "widgets/library_browser.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeView>

#include "state/text.h"
#include "widgets/labels.h"

namespace overpaint {

LibraryBrowser::LibraryBrowser(LibraryModel& library, const QStringList& kinds,
                               int64_t context_width)
    : library_(library),
      filter_(new LibraryFilter(library, this)),
      view_(new QTreeView),
      preview_(new QLabel),
      details_(paragraph()) {
  auto* search = new QLineEdit;
  search->setObjectName("search");
  search->setToolTip(tr("Every word must be in the name, the family or the trigger words"));
  search->setPlaceholderText(tr("Search names, folders, families and trigger words"));
  search->setClearButtonEnabled(true);
  filter_->set_filter(kinds, context_width, "");
  connect(search, &QLineEdit::textChanged, this, [this, kinds, context_width](const QString& text) {
    filter_->set_filter(kinds, context_width, text);
    show_details();
  });

  view_->setObjectName("library");
  view_->setModel(filter_);
  view_->setRootIsDecorated(false);
  view_->setUniformRowHeights(true);
  view_->setIconSize({32, 32});
  view_->setSortingEnabled(true);
  view_->sortByColumn(LibraryModel::Name, Qt::AscendingOrder);
  view_->header()->setStretchLastSection(false);
  view_->header()->setDefaultSectionSize(fontMetrics().averageCharWidth() * 14);
  view_->header()->setSectionResizeMode(LibraryModel::Name, QHeaderView::Stretch);
  connect(view_, &QTreeView::activated, this, &LibraryBrowser::activated);
  connect(view_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          &LibraryBrowser::show_details);
  connect(filter_, &LibraryFilter::modelReset, this, &LibraryBrowser::show_details);
  connect(filter_, &LibraryFilter::dataChanged, this, &LibraryBrowser::show_details);

  preview_->setObjectName("preview");
  preview_->setFixedSize(128, 128);
  preview_->setScaledContents(true);
  details_->setObjectName("details");
  details_->setAlignment(Qt::AlignTop);
  details_->setFixedHeight(preview_->height());
  details_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(search, 0, 0, 1, 2);
  grid->addWidget(view_, 1, 0, 1, 2);
  grid->addWidget(details_, 2, 0);
  grid->addWidget(preview_, 2, 1);
  grid->setColumnStretch(0, 1);
  show_details();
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
  } else if (library_.rowCount() == 0) {
    lines = {
        tr("No models yet. On the Models page, add a folder of your own, or an A1111 or "
           "ComfyUI installation: its files are used where they are.")};
  } else if (filter_->rowCount() == 0) {
    lines = {tr("Nothing in your folders matches.")};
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
  accept->setEnabled(false);
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(browser);
  layout->addWidget(buttons);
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
