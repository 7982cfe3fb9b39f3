#include "pages/paint/reference_strip.h"

#include <QClipboard>
#include <QDropEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QStyle>
#include <QtMath>

#include "media/picture.h"
#include "state/background.h"
#include "state/text.h"
#include "widgets/editor_keys.h"
#include "widgets/icons.h"
#include "widgets/parts.h"
#include "widgets/picture_sharing.h"

namespace overpaint {
namespace {

constexpr int kReferenceSide = 56;

QToolButton* strip_button(const QString& name, const QString& help) {
  auto* made = make_widget<QToolButton>(name, help);
  made->setIcon(icon_named(name));
  made->setAccessibleName(help);
  made->setAutoRaise(true);
  return made;
}

}  // namespace

ReferenceStrip::ReferenceStrip()
    : list_(make_widget<QListWidget>(
          "reference",
          tr("Pictures that the prompt refers to by their order. Drop or paste them here. "
             "Delete removes one, and Shift with an arrow key moves it."))),
      hint_(muted_paragraph("reference_hint", tr("Drop or paste pictures to edit or combine"))),
      remove_(strip_button("remove_reference", tr("Remove the chosen reference"))) {
  setObjectName("references");
  setAcceptDrops(true);
  list_->setViewMode(QListView::IconMode);
  list_->setMovement(QListView::Static);
  list_->setWrapping(false);
  list_->setIconSize({kReferenceSide, kReferenceSide});
  list_->setGridSize({kReferenceSide + 8, kReferenceSide + fontMetrics().height() + 8});
  list_->setFixedHeight(list_->gridSize().height() +
                        style()->pixelMetric(QStyle::PM_ScrollBarExtent));
  list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  list_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->installEventFilter(this);
  list_->setProperty(kTakesPaste, true);
  new PictureSharing(list_, [this] {
    return list_->currentRow() < 0 ? nullptr
                                   : mime_of(read_image(pictures_.at(list_->currentRow())));
  });
  hint_->setAlignment(Qt::AlignCenter);
  hint_->setAttribute(Qt::WA_TransparentForMouseEvents);
  install_layout(list_->viewport(), row_of({hint_}));

  QToolButton* add = strip_button("add_reference", tr("Add references from files"));
  connect(add, &QToolButton::clicked, this, &ReferenceStrip::choose_files);
  connect(remove_, &QToolButton::clicked, this, &ReferenceStrip::remove_current);
  install_layout(this,
                 column_of({row_of({new QLabel(tr("References")), nullptr, add, remove_}), list_}));
  layout()->setSpacing(0);
  set_pictures({});
}

void ReferenceStrip::set_pictures(const PictureFiles& pictures) {
  const int current = list_->currentRow();
  pictures_ = pictures;
  list_->clear();
  for (const PictureFile& picture : pictures) {
    auto* item = new QListWidgetItem(QString::number(list_->count() + 1), list_);
    item->setToolTip(QString("<p>%1</p>").arg(text_of(picture.name).toHtmlEscaped()));
    item->setSizeHint(list_->gridSize());
    const auto show = [this, picture](const QImage& thumbnail) {
      for (int row = 0; row < list_->count(); ++row) {
        if (pictures_[row].bytes == picture.bytes)
          list_->item(row)->setIcon(QPixmap::fromImage(thumbnail));
      }
    };
    const int side = qCeil(kReferenceSide * devicePixelRatioF());
    in_background(
        this, [picture, side] { return thumbnail_of(picture, side); }, show,
        [this](const QString& cause) { Q_EMIT failed(cause); });
  }
  list_->setCurrentRow(std::min(current, list_->count() - 1));
  hint_->setVisible(pictures.empty());
  remove_->setEnabled(!pictures.empty());
}

void ReferenceStrip::dragEnterEvent(QDragEnterEvent* event) {
  if (event->source() == list_ || (!event->mimeData()->hasImage() && !event->mimeData()->hasUrls()))
    return;
  // Accepting a proposed move would let the file manager delete the original.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void ReferenceStrip::dropEvent(QDropEvent* event) {
  append(reader_of(event->mimeData()));
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

bool ReferenceStrip::eventFilter(QObject*, QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) return false;
  const auto& key = *static_cast<QKeyEvent*>(event);
  const bool pastes = key.matches(QKeySequence::Paste);
  const bool deletes = key.key() == Qt::Key_Delete && key.modifiers() == Qt::NoModifier;
  const bool moves = key.modifiers() == Qt::ShiftModifier &&
                     (key.key() == Qt::Key_Left || key.key() == Qt::Key_Right);
  if (!pastes && !deletes && !moves) return false;
  event->accept();
  if (event->type() == QEvent::ShortcutOverride) return true;
  if (pastes) append(reader_of(QGuiApplication::clipboard()->mimeData()));
  if (deletes) remove_current();
  if (moves) move_current(key.key() == Qt::Key_Left ? -1 : 1);
  return true;
}

void ReferenceStrip::choose_files() {
  choose_pictures(this, tr("Add references"), QFileDialog::ExistingFiles,
                  std::bind_front(&ReferenceStrip::append, this));
}

void ReferenceStrip::append(const PictureReader& read) {
  const auto use = [this](const PictureFiles& added) {
    PictureFiles all = pictures_;
    all.insert(all.end(), added.begin(), added.end());
    if (all.size() > kMaxReferences)
      return Q_EMIT failed(tr("There may be at most %1 references.").arg(kMaxReferences));
    Q_EMIT edited(tr("adding a reference"), all);
  };
  in_background(
      this, read, use, [this](const QString& cause) { Q_EMIT failed(cause); }, serial_pool());
}

void ReferenceStrip::remove_current() {
  if (pictures_.empty()) return;
  PictureFiles rest = pictures_;
  rest.erase(list_->currentRow() < 0 ? rest.end() - 1 : rest.begin() + list_->currentRow());
  Q_EMIT edited(tr("removing a reference"), rest);
}

void ReferenceStrip::move_current(int places) {
  const int from = list_->currentRow();
  const int to = from + places;
  if (from < 0 || to < 0 || to >= list_->count()) return;
  PictureFiles moved = pictures_;
  std::swap(moved[from], moved[to]);
  list_->setCurrentRow(to);
  Q_EMIT edited(tr("moving a reference"), moved);
}

}  // namespace overpaint
