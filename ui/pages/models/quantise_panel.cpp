#include "pages/models/quantise_panel.h"

#include "protocol/job_kinds.h"
#include "state/session.h"
#include "state/text.h"
#include "widgets/banner.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"

namespace overpaint {
QuantisePanel::QuantisePanel(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      offer_(new Banner(Banner::Tone::Offer, "quantise_offer")),
      overlays_(caption("overlays")),
      overlay_row_(new QWidget) {
  QPushButton* restore =
      button("use_original", tr("Use the original"),
             tr("Go back to the model's own weights; the quantised file is kept"),
             [this] { set_overlays(session_.model(), {}, ""); });
  install_layout(overlay_row_, row_of({{overlays_, 1}, restore}));
  install_layout(this, column_of({offer_, overlay_row_}));
  overlay_row_->hide();
  connect(&session.engine, &EngineClient::status, this, &QuantisePanel::show_status);
  connect(&session, &Session::described, this, &QuantisePanel::show_overlays);
}

bool QuantisePanel::can_quantise(const reply::Status::Component& component) {
  // An older engine sends no format, and cannot quantise. CLIP is too small to be worth it.
  return component.format &&
         (component.name == "unet" || component.name == "transformer" ||
          (component.name == "text_encoder" && component.stored_bytes > 1'000'000'000));
}

void QuantisePanel::show_status(const reply::Status& status) {
  const auto large = std::ranges::find_if(status.components, [](const auto& component) {
    return component.quantize_to && can_quantise(component);
  });
  const std::string subject =
      large == status.components.end()
          ? ""
          : str(session_.model().toStdString(), large->name, *large->quantize_to);
  if (std::exchange(offered_, subject) == subject) return;
  offer_->clear();
  if (subject.empty()) return;
  offer_->say(tr("The %1 is too large for the memory that it runs in. A quantised copy needs less.")
                  .arg(text_of(large->title)));
  offer_->offer("quantise_to_fit", tr("Quantise to %1").arg(text_of(*large->quantize_to).toUpper()),
                [this, component = *large] { quantise(component.name, *component.quantize_to); });
}

void QuantisePanel::quantise(const std::string& component, const std::string& format) {
  const QString model = session_.model();
  auto request = convert_request<QuantizeRequest>(session_.settings());
  request.component = component == "text_encoder" ? "text" : component;
  request.to = format;
  // A quantised copy is always made from the model's own weights.
  request.overlays = without_overlay_for(component, request.overlays.value_or(Texts()));
  const auto use = [=, this](const reply::Quantisation& made) {
    const std::string network = made.component.value_or(component);
    Texts overlays = without_overlay_for(
        network, session_.preferences.model_settings(model).overlays.value_or(Texts()));
    overlays.push_back(str(network, "=", made.file));
    set_overlays(model, overlays, text_of(made.text()));
  };
  report_.follow(session_.engine.submit(jobs::kQuantize, request, this, use));
}

void QuantisePanel::set_overlays(const QString& model, const Texts& overlays,
                                 const QString& notice) {
  Request choices = session_.preferences.model_settings(model);
  choices.overlays = overlays.empty() ? std::nullopt : std::optional(overlays);
  // The user may have chosen another model while this one was being quantised.
  if (model != session_.model()) return session_.preferences.set_model_settings(model, choices);
  Request request = session_.settings();
  request.overlays = choices.overlays;
  report_.follow(session_.engine.submit(jobs::kDescribe, request, this,
                                        [=, this](const reply::Description& description) {
                                          session_.preferences.set_model_settings(model, choices);
                                          session_.set_description(description);
                                          if (!notice.isEmpty()) report_.notices->confirm(notice);
                                        }));
}

void QuantisePanel::show_overlays() {
  QStringList paths;
  QStringList names;
  const Request settings = session_.settings();
  for (const std::string& overlay : settings.overlays.value_or(Texts())) {
    paths.append(text_of(overlay).section('=', 1));
    names.append(paths.back().section('/', -1));
  }
  overlays_->setText(tr("Using %1").arg(names.join(", ")));
  overlays_->setToolTip(QString("<p>%1</p>").arg(paths.join('\n').toHtmlEscaped()));
  overlay_row_->setVisible(!names.isEmpty());
}

}  // namespace overpaint
