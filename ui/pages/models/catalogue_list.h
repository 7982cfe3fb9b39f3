#pragma once

#include <QWidget>
#include <map>

#include "protocol/replies.h"

class QVBoxLayout;

namespace overpaint {

class ModelCard;
class Session;

/// A card for each published model that suits the engine's machine, and for any other download.
class CatalogueList : public QWidget {
  Q_OBJECT

 public:
  explicit CatalogueList(Session& session);

 Q_SIGNALS:
  void download_requested(const QString& name);

 private:
  void fill();
  void add_checkpoints();
  void add_additions(const QString& title,
                     const std::optional<std::vector<reply::Catalogue::Control>>& additions);
  /// A negative place appends the card.
  void add_card(ModelCard* card, int place = -1);
  void show_download(const QString& name);

  Session& session_;
  QVBoxLayout* column_;
  std::map<QString, ModelCard*> cards_;
};

}  // namespace overpaint
