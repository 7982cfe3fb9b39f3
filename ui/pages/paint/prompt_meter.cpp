#include "pages/paint/prompt_meter.h"

#include <QTextBrowser>

#include "state/engine/engine_client.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QString token_text(const reply::ParsedPrompt& reading, bool is_language_model) {
  if (is_language_model)
    return count_text(reading.tokens, QObject::tr("1 token"), QObject::tr("%L1 tokens"));
  return QObject::tr("%1 of %2 tokens").arg(reading.tokens).arg(75 * reading.chunks);
}

QString html_of(const QString& title, const reply::ParsedPrompt& reading, bool is_language_model) {
  if (reading.tokens == 0 && reading.loras.empty()) return "";
  const auto weighted = [](const QString& text, double weight) {
    if (weight == 1) return text.toHtmlEscaped();
    return QString("<span style='background: %1'>%2<sub>×%3</sub></span>")
        .arg(weight > 1 ? "#50e69f00" : "#5056b4e9", text.toHtmlEscaped(),
             QLocale().toString(weight, 'g', 3));
  };
  QString html = "<p><b>" + title + "</b> (" + token_text(reading, is_language_model) + ")<br>";
  for (const reply::Phrase& phrase : reading.phrases)
    html += phrase.is_break ? " <b>|</b> " : weighted(text_of(phrase.text), phrase.weight);
  for (const auto& lora : reading.loras)
    html += "<br>LoRA: " + weighted(text_of(lora.name), lora.weight);
  for (const std::string& warning : reading.warnings)
    html += "<br><i>" + text_of(warning).toHtmlEscaped() + "</i>";
  return html + "</p>";
}

}  // namespace

PromptMeter::PromptMeter(EngineClient& engine, QObject* parent)
    : QObject(parent), count(caption("tokens")), view(new QTextBrowser), engine_(engine) {
  count->setToolTip(tr("The prompt's length. Stable Diffusion reads it in chunks of 75 tokens"));
  view->setObjectName("reading");
  view->setToolTip(tr("The phrases and weights that the model is given"));
  view->setFixedHeight(view->fontMetrics().lineSpacing() * 7);
  view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &PromptMeter::ask);
}

void PromptMeter::read(const Json& settings, bool is_language_model) {
  if (std::exchange(is_language_model_, is_language_model) != is_language_model) asked_.clear();
  Json prompts = Json::object();
  for (const char* name : {"prompt", "negative", "prompt-syntax"})
    prompts[name] = settings.value(name, Json());
  if (std::exchange(asked_, prompts) != prompts) timer_.start(150);
}

void PromptMeter::ask() try {
  // Typing must not start one engine after another when none can be started.
  if (engine_.process_id() == 0) return asked_.clear();
  const auto show = [this](const reply::ParsedPrompts& parsed) {
    count->setText(token_text(parsed.prompt, is_language_model_));
    view->setHtml(html_of(tr("Prompt"), parsed.prompt, is_language_model_) +
                  html_of(tr("Negative"), parsed.negative, is_language_model_));
  };
  connect(engine_.submit(is_language_model_ ? jobs::kReadPromptsAsText : jobs::kReadPrompts,
                         settings_from_json(asked_), this, show),
          &Job::failed, this, &PromptMeter::show_error);
} catch (const InputError& error) {
  show_error(error.what());
}

void PromptMeter::show_error(const QString& cause) {
  count->clear();
  view->setPlainText(cause);
}

}  // namespace overpaint
