#include "window/trash_notice.h"

#include <QApplication>

#include "state/document/document.h"
#include "state/gallery/gallery.h"
#include "state/text.h"

namespace overpaint {
namespace {

/// `filmstrip` holds the document's results from before they were trashed.
void bring_back(const QList<Trashed>& trashed, const QList<qint64>& filmstrip, Gallery& gallery,
                Document& document) {
  QHash<qint64, qint64> new_ids;
  for (const Trashed& each : trashed) new_ids[each.id] = gallery.restore(each);
  QList<qint64> results = document.context().results;
  for (qsizetype place = 0; place < filmstrip.size(); ++place) {
    const qint64 id = new_ids.value(filmstrip[place]);
    if (id != 0 && !results.contains(id)) results.insert(std::min(place, results.size()), id);
  }
  document.set_results(results);
}

}  // namespace

TrashNotice::TrashNotice(Gallery& gallery, Document& document)
    : Banner(Tone::Offer, "trash_notice"), gallery_(gallery), document_(document) {
  connect(&document, &Document::steps_changed, this, &Banner::clear);
}

void TrashNotice::move_to_trash(const QList<qint64>& ids) {
  const QList<qint64> filmstrip = document_.context().results;
  QList<Trashed> trashed;
  for (const qint64 id : ids) {
    if (const std::optional<Trashed> each = gallery_.move_to_trash(id)) trashed.append(*each);
  }
  if (trashed.isEmpty()) return;
  document_.add_undo(tr("moving to the trash"),
                     [=, this] { bring_back(trashed, filmstrip, gallery_, document_); });
  say(count_text(trashed.size(), tr("Moved 1 result to the trash."),
                 tr("Moved %L1 results to the trash.")));
  offer("undo_trash", tr("Undo"), [this] { document_.undo(); });
  // A text field with the focus would keep Ctrl+Z for itself.
  const QWidget* focused = QApplication::focusWidget();
  if (focused && focused->testAttribute(Qt::WA_InputMethodEnabled)) setFocus();
}

}  // namespace overpaint
