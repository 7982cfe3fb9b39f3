#pragma once

#include "widgets/banner.h"

namespace overpaint {

class Document;
class Gallery;

/// Moves results to the trash as an undoable step, and shows a notice until the next step.
class TrashNotice : public Banner {
  Q_OBJECT

 public:
  TrashNotice(Gallery& gallery, Document& document);

  void move_to_trash(const QList<qint64>& ids);

 private:
  Gallery& gallery_;
  Document& document_;
};

}  // namespace overpaint
