#include "pages/models/model_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "base/errors.h"
#include "settings/settings.h"
#include "state/session.h"
#include "state/setting_texts.h"
#include "widgets/fields/editor.h"
#include "widgets/job_report.h"
#include "widgets/library_browser.h"
#include "widgets/parts.h"

namespace overpaint {

ModelForm::ModelForm(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      form_(new QFormLayout(this)),

      remarks_(muted_paragraph("remarks")),
      family_finding_(muted_paragraph("family_finding")),
      prediction_finding_(muted_paragraph("prediction_finding")),
      variant_finding_(muted_paragraph("variant_finding")),
      family_(add_override("family", tr("Family"), family_finding_)),
      prediction_(add_override("prediction", tr("Prediction"), prediction_finding_)),
      variant_(add_override("variant", tr("Variant"), variant_finding_)),
      text_encoder_(add_file("text-encoder", tr("Text encoder"),
                             tr("The one that comes with the model"), "text_encoder")),
      vae_(add_file("vae", "VAE", tr("The one that comes with the model"), "vae")),
      refiner_(add_file("refiner", tr("Refiner"), tr("None"), "checkpoint")) {
  form_->setContentsMargins({});

  form_->addRow(remarks_);
  connect(&session, &Session::described, this, &ModelForm::show_model);
  setEnabled(false);
}

QComboBox* ModelForm::add_override(const char* setting, const QString& label, QLabel* finding) {
  auto* box = make_widget<QComboBox>(QString("model_") + setting, help_of(find_setting(setting)));
  box->setFixedWidth(fontMetrics().averageCharWidth() * 22);
  box->addItem(tr("Detect"), "");
  for (const std::string_view value : find_setting(setting).choices)
    box->addItem(title_of_choice(text_of(value)), text_of(value));
  connect(box, &QComboBox::activated, this,
          [=, this] { change(setting, box->currentData().toString()); });
  finding->setWordWrap(false);
  finding->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  rows_[setting] = row_of({box, {finding, 1}});
  form_->addRow(label, rows_[setting]);
  return box;
}

QLineEdit* ModelForm::add_file(const char* setting, const QString& label, const QString& hint,
                               const QString& kind) {
  QLineEdit* field = line_edit(QString("model_") + setting, help_of(find_setting(setting)), hint);
  connect(field, &QLineEdit::editingFinished, this, [=, this] {
    if (!field->isModified()) return;
    field->setModified(false);
    change(setting, field->text().trimmed());
  });
  const auto pick = [=, this] {
    pick_from_library(
        this, label, new LibraryBrowser(session_.library, {kind}),
        [=, this](const LibraryEntry& entry) { change(setting, text_of(entry.source)); });
  };
  rows_[setting] = row_of({field, button(QString("pick_") + setting, tr("Choose…"),
                                         tr("Choose from your folders"), pick)});
  form_->addRow(label, rows_[setting]);
  return field;
}

void ModelForm::change(const std::string& setting, const QString& text) try {
  const QString model = session_.model();
  Json edited = settings_to_json(session_.preferences.model_settings(model));
  edited[setting] = text.isEmpty() ? Json() : Json(text.toStdString());
  Request choices = settings_from_json(edited);
  // A quantised copy of the earlier text encoder would replace the new one's weights.
  if (setting == "text-encoder" && choices.overlays) {
    choices.overlays = without_overlay_for("text_encoder", *choices.overlays);
    if (choices.overlays->empty()) choices.overlays.reset();
  }

  Request request = choices;
  request.model = model.toStdString();
  fill_unset(request, session_.preferences.engine_settings());

  const auto accept = [=, this](const reply::Description& description) {
    session_.preferences.set_model_settings(model, choices);
    session_.set_description(description);
  };
  Job* job = report_.follow(session_.engine.submit(jobs::kDescribe, request, this, accept));
  connect(job, &Job::ended, this, &ModelForm::show_model);
} catch (const InputError& error) {
  report_.errors->say(error.what());
}

void ModelForm::show_model() {
  const reply::Description& model = session_.description().value();
  const Request choices = session_.preferences.model_settings(session_.model());
  const auto text_or_none = [](const std::optional<std::string>& value) {
    return text_of(value.value_or(""));
  };
  setEnabled(true);
  for (const auto& [setting, row] : rows_) form_->setRowVisible(row, session_.applies(setting));
  family_->setCurrentIndex(family_->findData(text_or_none(choices.family)));
  prediction_->setCurrentIndex(prediction_->findData(text_or_none(choices.prediction)));
  variant_->setCurrentIndex(variant_->findData(text_or_none(choices.variant)));
  text_encoder_->setText(text_or_none(choices.text_encoder));
  vae_->setText(text_or_none(choices.vae));
  refiner_->setText(text_or_none(choices.refiner));
  family_finding_->setText(tr("%1%2, by %3")
                               .arg(text_of(model.family),
                                    model.inpainting ? tr(" inpainting") : "",
                                    text_of(model.family_basis)));
  variant_finding_->setText(family_finding_->text());
  prediction_finding_->setText(
      tr("%1, by %2")
          .arg(text_of(model.prediction).replace("_zero_snr", tr(" with zero SNR")),
               text_of(model.prediction_basis)));
  QStringList remarks;
  if (!model.has_vae && session_.applies("vae"))
    remarks.append(tr("This checkpoint has no VAE: choose one."));
  for (const std::string& remark : model.remarks) remarks.append(text_of(remark));
  remarks_->setText(remarks.join('\n'));
  remarks_->setVisible(!remarks.isEmpty());
}

}  // namespace overpaint
