#include "pages/paint/noise_meter.h"

#include "settings/settings.h"
#include "state/engine/engine_client.h"
#include "widgets/parts.h"

namespace overpaint {

NoiseMeter::NoiseMeter(EngineClient& engine, QObject* parent)
    : QObject(parent), label(caption("noise")), engine_(engine) {
  label->setToolTip(
      tr("How much of the picture is replaced by noise before the first step. "
         "Under Sampling, the strength can be made to mean this share."));
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &NoiseMeter::ask);
}

void NoiseMeter::read(const Request& request, QSize picture) {
  Json settings;
  if (!picture.isEmpty()) {
    settings = settings_to_json(settings_of(Scope::Model, request));
    const Json all = settings_to_json(request);
    for (const char* name :
         {"strength", "strength-means", "steps", "size", "sampler", "schedule", "profile"}) {
      if (all.contains(name)) settings[name] = all[name];
    }
  }
  if (asked_ == settings && picture_ == picture) return;
  std::tie(asked_, picture_) = std::tie(settings, picture);
  steps_.reset();
  label->clear();
  timer_.start(150);
}

void NoiseMeter::ask() {
  // Dragging a slider must not start one engine after another when none can be started.
  if (engine_.process_id() == 0) asked_ = {};
  if (asked_.is_null()) return;
  engine_.submit(jobs::kFirstStep,
                 {settings_from_json(asked_), picture_.width(), picture_.height()}, this,
                 [this, asked = asked_, picture = picture_](const reply::FirstStep& first) {
                   if (asked != asked_ || picture != picture_) return;
                   steps_ = static_cast<int>(first.steps);
                   label->setText(tr("Starts from %1% noise").arg(qRound(100 * first.sigma)));
                   Q_EMIT answered();
                 });
}

}  // namespace overpaint
