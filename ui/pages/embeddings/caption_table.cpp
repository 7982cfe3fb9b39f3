#include "pages/embeddings/caption_table.h"

#include <QPainter>
#include <QStyledItemDelegate>
#include <QTextDocument>
#include <set>

#include "media/picture.h"
#include "state/background.h"
#include "widgets/parts.h"
#include "widgets/picture_sources.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

constexpr int kCaptionThumbnailSide = 52;

enum CaptionRole : uint16_t { kUnreadPictureRole = Qt::UserRole, kCutOffRole, kProblemRole };

/// Draws a caption's problem, and then its text. Of one that is too long it shows the part around
/// the cut.
class CaptionDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    constexpr int kShownBeforeCut = 50;
    constexpr int kMostShown = 400;
    const QString cut_off = index.data(kCutOffRole).toString();
    const QString problem = index.data(kProblemRole).toString();
    QString kept = index.data().toString().chopped(cut_off.size());
    if (!cut_off.isEmpty() && kept.size() > kShownBeforeCut)
      kept = "…" + kept.right(kShownBeforeCut);
    QTextDocument text;
    text.setTextWidth(option.rect.width());
    text.setHtml(QString("<div style='color: %1'>%2</div><div style='color: %3'>%4<s style='color: "
                         "%1'>%5</s></div>")
                     .arg(theme_colours().invalid.name(), problem.toHtmlEscaped(),
                          theme_colours().text.name(), kept.left(kMostShown).toHtmlEscaped(),
                          cut_off.left(kMostShown).toHtmlEscaped()));
    painter->save();
    painter->translate(
        option.rect.topLeft() +
        QPointF(0, std::max(0.0, (option.rect.height() - text.size().height()) / 2)));
    text.drawContents(painter, QRectF({}, option.rect.size()));
    painter->restore();
  }
};

}  // namespace

CaptionTable::CaptionTable() {
  setObjectName("captions");
  setAccessibleName(tr("Captions"));
  setHeaderLabels({tr("Picture"), tr("Tokens"), tr("Caption")});
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setSelectionMode(NoSelection);
  setIconSize({kCaptionThumbnailSide, kCaptionThumbnailSide});
  setTextElideMode(Qt::ElideMiddle);
  setColumnWidth(Item, fontMetrics().averageCharWidth() * 30);
  setColumnWidth(Tokens, fontMetrics().averageCharWidth() * 10);
  setItemDelegateForColumn(Caption, new CaptionDelegate(this));
}

void CaptionTable::show_captions(const reply::Embedding& report) {
  clear();
  std::set<std::string> listed;
  for (const auto& captions : {report.flagged, report.preview}) {
    for (const auto& caption : captions.value_or(std::vector<reply::Embedding::Caption>())) {
      if (listed.insert(caption.key).second) add_row(caption);
    }
  }
}

bool CaptionTable::has_problem(const QString& problem) const {
  return !model()
              ->match(model()->index(0, Caption), kProblemRole, problem, 1, Qt::MatchExactly)
              .isEmpty();
}

void CaptionTable::add_row(const reply::Embedding::Caption& caption) {
  QString problem = text_of(caption.problem.value_or(""));
  if (caption.cut_off) problem = tr("Too long: the words that are struck out are left out.");
  if (problem.isEmpty() && caption.caption.empty()) problem = tr("The caption is empty.");
  auto* row = new QTreeWidgetItem(
      this, {text_of(caption.key), caption.problem ? "" : QString::number(caption.tokens),
             text_of(caption.caption)});
  row->setSizeHint(Item,
                   {0, std::max(kCaptionThumbnailSide, 3 * fontMetrics().lineSpacing()) + 10});
  row->setToolTip(Item, plain_tooltip(row->text(Item)));
  row->setData(Item, kUnreadPictureRole, text_of(caption.picture.value_or("")));
  row->setData(Caption, kCutOffRole, text_of(caption.cut_off.value_or("")));
  row->setData(Caption, kProblemRole, problem);
  row->setData(Caption, Qt::AccessibleDescriptionRole,
               QString(problem + ' ' + text_of(caption.cut_off.value_or(""))).trimmed());
  row->setToolTip(Caption, plain_tooltip(problem + ' ' + row->text(Caption)));
}

void CaptionTable::paintEvent(QPaintEvent* event) {
  QTreeWidget::paintEvent(event);
  for (QModelIndex row = indexAt({0, 0});
       row.isValid() && visualRect(row).top() < viewport()->height(); row = indexBelow(row)) {
    if (const QString picture = row.data(kUnreadPictureRole).toString(); !picture.isEmpty())
      read_thumbnail(row, picture);
  }
}

void CaptionTable::read_thumbnail(const QModelIndex& row, const QString& picture) {
  model()->setData(row, "", kUnreadPictureRole);
  const int side = qRound(kCaptionThumbnailSide * devicePixelRatioF());
  const auto show = [this, place = QPersistentModelIndex(row)](const QImage& thumbnail) {
    if (place.isValid()) itemFromIndex(place)->setIcon(Item, QPixmap::fromImage(thumbnail));
  };
  // The job does not need the picture, and a remote engine's is not on this machine.
  in_background(
      this, [=] { return thumbnail_of(read_picture_file(picture.toStdString()), side); }, show,
      [](const QString&) {});
}

}  // namespace overpaint
