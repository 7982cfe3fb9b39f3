#pragma once

#include <QPointer>

#include "layers/masks.h"
#include "settings/job_requests.h"
#include "state/document/document.h"
#include "state/engine/job.h"

namespace overpaint {

class Banner;
class Session;

/// Selects objects with SAM. While its tool is chosen, the engine encodes the picture ahead of the
/// first click.
class ObjectSelector : public QObject {
  Q_OBJECT

 public:
  ObjectSelector(Session& session, Document& document, QObject* parent);

  void set_active(bool is_active);
  /// Frees the engine for a job that the user waits for.
  void stop_encoding();
  /// `place` is a point or a box on the canvas.
  void select(const QRectF& place, Combine how);

  /// Offers the model's download.
  Banner* const offer;

 Q_SIGNALS:
  void job_started(overpaint::Job* job);

 private:
  /// A picture that was sent to the engine. It is reduced to the size that SAM sees.
  struct Encoded {
    size_t version = 0;
    QRect area = {};
    Blob png = {};
    QSize size = {};
  };

  /// Returns nothing, and offers the download, if no model is installed.
  std::optional<std::string> model();
  void download(const std::string& name);
  /// Calls `use` with the picture as it is now.
  void with_picture(const std::function<void(const Encoded&)>& use);
  SelectRequest request_for(const std::string& model, const Encoded& picture) const;
  void encode_ahead();

  Session& session_;
  Document& document_;
  bool is_active_ = false;
  Encoded last_;
  /// The version that the engine was last asked to encode.
  size_t asked_version_ = 0;
  QPointer<Job> encoding_;
};

}  // namespace overpaint
