#pragma once

#include <QCoreApplication>
#include <QToolButton>

#include "state/store/preferences.h"
#include "widgets/icons.h"
#include "widgets/parts.h"

namespace overpaint {

/// A heading that shows and hides `content`, and remembers which.
class Fold : public QWidget {
  Q_DECLARE_TR_FUNCTIONS(overpaint::Fold)

 public:
  Fold(const QString& name, const QString& title, QWidget* content, Preferences& preferences)
      : title_(title) {
    header->setObjectName(name);
    header->setProperty("fold", true);
    header->setText(title);
    header->setToolTip(tr("Show or hide: %1").arg(title));
    header->setIcon(icon_named("folded"));
    header->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    header->setCheckable(true);
    install_layout(this, column_of({header, content}));
    content->hide();
    connect(header, &QToolButton::toggled, this, [=, this, &preferences](bool open) {
      content->setVisible(open);
      header->setIcon(icon_named(open ? "unfolded" : "folded"));
      preferences.set_layout(name, open);
    });
    header->setChecked(preferences.layout(name).toBool());
  }

  /// The remark follows the title, so that a closed fold shows that it holds set values.
  void set_remark(const QString& remark) {
    header->setText(remark.isEmpty() ? title_ : title_ + "  ·  " + remark);
  }

  QToolButton* const header = new QToolButton;

 private:
  QString title_;
};

}  // namespace overpaint
