#pragma once

#include <QDialog>

#include "state/gallery/gallery_entry.h"

class QLabel;

namespace overpaint {

class Banner;
class ResultView;
class Session;

/// Shows one result large, or two side by side with linked zoom. It deletes itself when it closes.
class PictureViewer : public QDialog {
  Q_OBJECT

 public:
  /// Returns the result that lies so many places from the shown one, and moves to it.
  using Stepper = std::function<std::optional<GalleryEntry>(int places)>;

  /// Without a stepper, there is no Previous or Next.
  PictureViewer(Session& session, const QList<GalleryEntry>& entries, const Stepper& step,
                QWidget* parent);

 private:
  struct Pane {
    ResultView* view;
    QLabel* caption;
  };

  QLayout* make_pane(Session& session);
  QLayout* make_buttons(const Stepper& step);
  void show_entry(const Pane& pane, const GalleryEntry& entry);

  QList<Pane> panes_;
  Banner* errors_;
};

}  // namespace overpaint
