#pragma once

#include <QSplitter>

#include "state/store/preferences.h"

namespace overpaint {

/// Lays out panes side by side with the given shares of the width, and remembers where the user
/// drags the handle.
inline QSplitter* remembered_splitter(const QString& name, Preferences& preferences,
                                      const QList<std::pair<QWidget*, int>>& panes) {
  auto* splitter = new QSplitter;
  splitter->setObjectName(name);
  QList<int> shares;
  for (const auto& [pane, share] : panes) {
    splitter->addWidget(pane);
    shares.append(share * 1000);
  }
  splitter->setSizes(shares);
  splitter->setHandleWidth(12);
  splitter->restoreState(preferences.layout(name).toByteArray());
  QObject::connect(splitter, &QSplitter::splitterMoved, splitter,
                   [=, &preferences] { preferences.set_layout(name, splitter->saveState()); });
  return splitter;
}

}  // namespace overpaint
