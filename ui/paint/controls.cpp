#include "paint/controls.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolButton>

#include "paint/model_picker.h"
#include "widgets/number_field.h"

namespace overpaint {
namespace {

QPlainTextEdit* prompt_field(const char* name, int lines) {
  auto* field = new QPlainTextEdit;
  field->setObjectName(name);
  field->setPlaceholderText(QString::fromUtf8(find_setting(name).help));
  field->setToolTip(field->placeholderText());
  field->setTabChangesFocus(true);
  field->setAcceptDrops(false);
  field->setFixedHeight(field->fontMetrics().lineSpacing() * lines + 14);
  return field;
}

}  // namespace

Controls::Controls()
    : model(new ModelPicker),
      prompt_(prompt_field("prompt", 4)),
      negative_(prompt_field("negative", 2)),
      strength_(new NumberField(find_setting("strength"), 1, 0.01)),
      steps_(new NumberField(find_setting("steps"), 60, 1)),
      guidance_(new NumberField(find_setting("guidance"), 15, 0.1)),
      seed_(new QLineEdit),
      reuse_seed_(new QToolButton) {
  auto* texts = new QFormLayout;
  texts->setRowWrapPolicy(QFormLayout::WrapAllRows);
  texts->addRow(tr("&Model"), model);
  texts->addRow(tr("&Prompt"), prompt_);
  texts->addRow(tr("&Negative prompt"), negative_);
  auto* numbers = new QFormLayout;
  numbers->addRow(tr("S&trength"), strength_);
  numbers->addRow(tr("&Steps"), steps_);
  numbers->addRow(tr("G&uidance"), guidance_);
  numbers->addRow(tr("See&d"), seed_row());

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(texts);
  layout->addSpacing(8);
  layout->addLayout(numbers);
  layout->addStretch();

  // What suits one model ruins another's pictures: SD-Turbo takes 4 steps and no guidance.
  connect(model, &ModelPicker::chosen, this, [this] {
    steps_->forget_choice();
    guidance_->forget_choice();
  });
}

QWidget* Controls::seed_row() {
  seed_->setObjectName("seed");
  seed_->setPlaceholderText(tr("Random"));
  seed_->setToolTip(QString::fromUtf8(find_setting("seed").help));
  seed_->setClearButtonEnabled(true);
  reuse_seed_->setObjectName("reuse_seed");
  reuse_seed_->setText(tr("Reuse"));
  reuse_seed_->setToolTip(tr("Use the last result's seed"));
  reuse_seed_->setEnabled(false);
  connect(reuse_seed_, &QToolButton::clicked, this,
          [this] { seed_->setText(QString::number(last_seed_)); });

  auto* row = new QWidget;
  row->setFocusProxy(seed_);
  auto* layout = new QHBoxLayout(row);
  layout->setContentsMargins({});
  layout->addWidget(seed_, 1);
  layout->addWidget(reuse_seed_);
  return row;
}

Request Controls::request() const {
  Request request;
  const auto assign_unless_empty = [&](const char* name, const QString& text) {
    if (!text.isEmpty()) find_setting(name).assign(request, text.toStdString());
  };
  assign_unless_empty("model", model->name());
  assign_unless_empty("prompt", prompt_->toPlainText());
  assign_unless_empty("negative", negative_->toPlainText());
  assign_unless_empty("seed", seed_->text().trimmed());
  if (strength_->isEnabled()) request.strength = strength_->chosen();
  if (const auto steps = steps_->chosen()) request.steps = qRound(*steps);
  request.guidance = guidance_->chosen();
  return request;
}

void Controls::set_prompt(const QString& prompt) { prompt_->setPlainText(prompt); }

void Controls::set_defaults(const Request& defaults) {
  strength_->set_default(defaults.strength.value());
  steps_->set_default(defaults.steps.value());
  guidance_->set_default(defaults.guidance.value());
}

void Controls::set_has_picture(bool has_picture) { strength_->setEnabled(has_picture); }

void Controls::set_last_seed(uint64_t seed) {
  last_seed_ = seed;
  reuse_seed_->setEnabled(true);
}

}  // namespace overpaint
