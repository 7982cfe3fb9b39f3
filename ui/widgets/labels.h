// Labels for text from files, models and users, which Qt would otherwise take for HTML.
#pragma once

#include <QLabel>

namespace overpaint {

inline QLabel* paragraph() {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

/// A paragraph in the muted text colour.
inline QLabel* muted_paragraph(const QString& name) {
  QLabel* label = paragraph();
  label->setObjectName(name);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

/// One muted line, which never makes its pane wider.
inline QLabel* caption(const QString& name) {
  QLabel* label = muted_paragraph(name);
  label->setWordWrap(false);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return label;
}

}  // namespace overpaint
