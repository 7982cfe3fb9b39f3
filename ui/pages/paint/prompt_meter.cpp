#include "pages/paint/prompt_meter.h"

#include <QTextBrowser>

#include "state/engine/engine_client.h"
#include "widgets/labels.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QString token_text(const Json& reading) {
  return QObject::tr("%1 of %2 tokens")
      .arg(reading.at("tokens").get<int>())
      .arg(75 * reading.at("chunks").get<int>());
}

QString html_of(const QString& title, const Json& reading) {
  if (reading.at("tokens") == 0 && reading.at("loras").empty()) return "";
  const auto weighted = [](const QString& text, double weight) {
    if (weight == 1) return text.toHtmlEscaped();
    return QString("<span style='background: %1'>%2<sub>×%3</sub></span>")
        .arg(weight > 1 ? "#50e69f00" : "#5056b4e9", text.toHtmlEscaped(),
             QLocale().toString(weight, 'g', 3));
  };
  QString html = "<p><b>" + title + "</b> (" + token_text(reading) + ")<br>";
  for (const Json& phrase : reading.at("phrases")) {
    html +=
        phrase.is_string() ? " <b>|</b> " : weighted(text_at(phrase, "text"), phrase.at("weight"));
  }
  for (const Json& lora : reading.at("loras"))
    html += "<br>LoRA: " + weighted(text_at(lora, "name"), lora.at("weight"));
  for (const Json& warning : reading.at("warnings"))
    html += "<br><i>" + text_of(warning.get<std::string>()).toHtmlEscaped() + "</i>";
  return html + "</p>";
}

}  // namespace

PromptMeter::PromptMeter(EngineClient& engine, QObject* parent)
    : QObject(parent), count(caption("tokens")), view(new QTextBrowser), engine_(engine) {
  count->setToolTip(tr("The model reads a prompt in chunks of 75 tokens"));
  view->setObjectName("reading");
  view->setToolTip(tr("The phrases and weights that the model is given"));
  view->setFixedHeight(view->fontMetrics().lineSpacing() * 7);
  view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &PromptMeter::ask);
}

void PromptMeter::read(const Json& settings) {
  Json prompts = Json::object();
  for (const char* name : {"prompt", "negative", "prompt-syntax"})
    prompts[name] = settings.value(name, Json());
  if (std::exchange(asked_, json_text(prompts)) != json_text(prompts)) timer_.start(150);
}

void PromptMeter::ask() {
  // Typing must not start one engine after another when none can be started.
  if (engine_.process_id() == 0) return asked_.clear();
  Job* job = engine_.submit("read_prompts", {}, {{"settings", Json::parse(asked_)}});
  connect(job, &Job::done, this, [this](const Message& answer) { show_reading(answer.body); });
  connect(job, &Job::failed, this, [this](const QString& cause) {
    count->clear();
    view->setPlainText(cause);
  });
}

void PromptMeter::show_reading(const Json& reading) {
  count->setText(token_text(reading.at("prompt")));
  view->setHtml(html_of(tr("Prompt"), reading.at("prompt")) +
                html_of(tr("Negative"), reading.at("negative")));
}

}  // namespace overpaint
