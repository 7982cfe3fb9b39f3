#include "pages/paint/object_selector.h"

#include "layers/compositor.h"
#include "settings/settings.h"
#include "state/background.h"
#include "state/control_models.h"
#include "state/session.h"
#include "widgets/banner.h"

namespace overpaint {
namespace {

constexpr int kSamSide = 1024;

size_t version_in_area(const Artwork& artwork) {
  return qHashMulti(1, artwork.picture_version(), artwork.area());
}

}  // namespace

ObjectSelector::ObjectSelector(Session& session, Document& document, QObject* parent)
    : QObject(parent),
      offer(new Banner(Banner::Tone::Offer, "segmenter_offer")),
      session_(session),
      document_(document) {
  connect(&document, &Document::artwork_changed, this, &ObjectSelector::encode_ahead);
  connect(&session.library, &LibraryModel::modelReset, this, &ObjectSelector::encode_ahead);
  connect(&session, &Session::catalogue_changed, this, &ObjectSelector::encode_ahead);
  connect(&session.engine, &EngineClient::lost, this, [this] { asked_version_ = 0; });
}

void ObjectSelector::set_active(bool is_active) {
  is_active_ = is_active;
  if (is_active) return encode_ahead();
  offer->clear();
  stop_encoding();
}

void ObjectSelector::stop_encoding() {
  if (!encoding_) return;
  encoding_->cancel();
  asked_version_ = 0;
}

std::optional<std::string> ObjectSelector::model() {
  const std::vector<ControlModel> models = segmenter_models(session_);
  offer->clear();
  if (!models.empty() && models.front().installed) return models.front().name;
  offer->say(tr("Selecting an object needs SAM, a model that finds its outline."));
  if (!models.empty())
    offer->offer("download_segmenter",
                 tr("Download it (%1, %2)")
                     .arg(size_text(models.front().bytes), text_of(models.front().licence)),
                 [this, name = models.front().name] { download(name); });
  return std::nullopt;
}

void ObjectSelector::download(const std::string& name) {
  Q_EMIT job_started(session_.downloads.start(text_of(name)));
}

void ObjectSelector::with_picture(const std::function<void(const Encoded&)>& use) {
  const Artwork& artwork = document_.artwork();
  if (last_.version == version_in_area(artwork)) return use(last_);
  const auto reduce = [artwork] {
    const QImage picture = reduced_composite(artwork.layers, artwork.area(), kSamSide);
    return Encoded{version_in_area(artwork), artwork.area(), png_of(picture), picture.size()};
  };
  in_background(
      this, reduce, [=, this](const Encoded& picture) { use(last_ = picture); },
      [this](const QString& cause) { Q_EMIT document_.failed(cause); }, serial_pool());
}

SelectRequest ObjectSelector::request_for(const std::string& model, const Encoded& picture) const {
  auto request = convert_request<SelectRequest>(session_.preferences.engine_settings());
  request.model = model;
  request.image = {"canvas", picture.png};
  return request;
}

void ObjectSelector::encode_ahead() {
  const Artwork& artwork = document_.artwork();
  if (!is_active_ || artwork.is_empty()) return;
  const std::optional<std::string> name = model();
  if (!name || std::exchange(asked_version_, version_in_area(artwork)) == version_in_area(artwork))
    return;
  with_picture([this, name](const Encoded& picture) {
    if (encoding_) encoding_->cancel();
    encoding_ = session_.engine.submit(jobs::kSelect, request_for(*name, picture));
    Q_EMIT job_started(encoding_);
  });
}

void ObjectSelector::select(const QRectF& place, Combine how) {
  const std::optional<std::string> name = model();
  const QRectF area = document_.artwork().area();
  if (!name || !(place.isNull() ? area.contains(place.topLeft()) : area.intersects(place))) return;
  with_picture([=, this](const Encoded& picture) {
    const auto text_of_point = [&](QPointF point) {
      const QPointF within = point - area.topLeft();
      return str(std::clamp(within.x() / area.width(), 0.0, 1.0) * picture.size.width(), ",",
                 std::clamp(within.y() / area.height(), 0.0, 1.0) * picture.size.height());
    };
    SelectRequest request = request_for(*name, picture);
    if (place.isNull()) request.points = {text_of_point(place.topLeft())};
    if (!place.isNull())
      request.box = text_of_point(place.topLeft()) + "," + text_of_point(place.bottomRight());
    const auto take = [=, this](const reply::Selection& selection) {
      document_.change_slowly(tr("selecting an object"), [=, png = selection.attachments.at(0)](
                                                             const Artwork& artwork) {
        return artwork.with_selection(combined(
            artwork.selection(), mask_of_outline(read_image({"mask", png}), picture.area), how));
      });
    };
    Q_EMIT job_started(session_.engine.submit(jobs::kSelect, request, this, take));
  });
}

}  // namespace overpaint
