#include "paint/controls.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolButton>

#include "engine/session.h"
#include "library/library_browser.h"
#include "paint/model_picker.h"
#include "widgets/number_field.h"
#include "widgets/parts.h"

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

Controls::Controls(Session& session)
    : model(new ModelPicker(session.library)),
      prompt_(prompt_field("prompt", 4)),
      negative_(prompt_field("negative", 2)),
      strength_(new NumberField(find_setting("strength"), 1, 0.01)),
      steps_(new NumberField(find_setting("steps"), 60, 1)),
      guidance_(new NumberField(find_setting("guidance"), 15, 0.1)),
      seed_(new QLineEdit),
      reuse_seed_(new QToolButton),
      profile_(choice("profile", {tr("As diffusers"), tr("As A1111")})),
      syntax_(choice("prompt-syntax", {tr("As A1111"), tr("Plain text")})) {
  const auto pick_addition = [this, &session] {
    const int64_t width = session.description().is_null()
                              ? 0
                              : session.description().at("context_width").get<int64_t>();
    pick_from_library(this, tr("LoRAs and embeddings that fit the model"),
                      new LibraryBrowser(session.library, {"lora", "embedding"}, width),
                      [this](const LibraryEntry& entry) { add_to_prompt(entry.prompt_words()); });
  };
  connect(&session, &Session::words_wanted, this, &Controls::add_to_prompt);

  auto* texts = new QFormLayout;
  texts->setRowWrapPolicy(QFormLayout::WrapAllRows);
  texts->addRow(tr("&Model"), model);
  texts->addRow(tr("&Prompt"), prompt_);
  texts->addRow(
      row_of({nullptr, button("add_lora", tr("Add LoRA or embedding…"),
                              tr("Choose among those that fit the model"), pick_addition)}));
  texts->addRow(tr("&Negative prompt"), negative_);
  auto* numbers = new QFormLayout;
  numbers->addRow(tr("S&trength"), strength_);
  numbers->addRow(tr("&Steps"), steps_);
  numbers->addRow(tr("G&uidance"), guidance_);
  numbers->addRow(tr("See&d"), seed_row());
  numbers->addRow(tr("Noise"), profile_);
  numbers->addRow(tr("Prompts"), syntax_);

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

QComboBox* Controls::choice(const char* setting, const QStringList& labels) {
  auto* box = new QComboBox;
  box->setObjectName(setting);
  box->setToolTip(QString::fromUtf8(find_setting(setting).help));
  // The first is the default, which stays unset.
  for (const std::string_view value : find_setting(setting).choices) {
    box->addItem(labels[box->count()], box->count() == 0 ? "" : QString::fromUtf8(value));
  }
  return box;
}

void Controls::add_to_prompt(const QString& words) {
  prompt_->moveCursor(QTextCursor::End);
  prompt_->insertPlainText(prompt_->toPlainText().trimmed().isEmpty() ? words : ", " + words);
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
  assign_unless_empty("profile", profile_->currentData().toString());
  assign_unless_empty("prompt-syntax", syntax_->currentData().toString());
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
