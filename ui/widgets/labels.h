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

/// A paragraph in a quieter colour.
inline QLabel* aside(const QString& name) {
  QLabel* label = paragraph();
  label->setObjectName(name);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

/// One quiet line, which never makes its pane wider.
inline QLabel* caption(const QString& name) {
  QLabel* label = aside(name);
  label->setWordWrap(false);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return label;
}

}  // namespace overpaint
