#include "widgets/result_details.h"

#include <QLocale>

#include "media/parameters.h"
#include "state/setting_texts.h"
#include "widgets/fields/editor.h"

namespace overpaint {
namespace {

QString shown_value(const Setting& setting, const Json& value) {
  QStringList texts;
  for (const Json& entry : value.is_array() ? value : Json::array({value})) {
    const std::string text = entry.is_number_float() ? str(entry.get<double>()) : bare_text(entry);
    texts.append(setting.name == "model"   ? text_of(model_label(text))
                 : setting.choices.empty() ? text_of(text)
                                           : title_of_choice(text_of(text)));
  }
  return texts.join(", ");
}

}  // namespace

QString result_summary(const GalleryEntry& entry) {
  QStringList parts;
  for (const char* name : {"seed", "steps", "guidance", "strength"}) {
    const Setting& setting = find_setting(name);
    if (entry.settings.contains(name))
      parts.append(title_of(setting) + ' ' + shown_value(setting, entry.settings[name]));
  }
  parts.append(text_of(entry.settings.value("prompt", "")).simplified());
  return parts.join("  ·  ");
}

QString result_details(const GalleryEntry& entry) {
  const auto line = [](const QString& title, const QString& text) {
    return QString("<div><b>%1:</b> %2</div>")
        .arg(title.toHtmlEscaped(), text.toHtmlEscaped().replace('\n', "<br>"));
  };
  Json rest = entry.settings;
  QString html;
  const auto add = [&](const Setting& setting) {
    const Json value = rest.value(setting.name, Json());
    rest.erase(std::string(setting.name));
    if (const QString text = value.is_null() ? "" : shown_value(setting, value); !text.isEmpty())
      html += line(title_of(setting), text);
  };
  for (const char* name :
       {"prompt", "negative", "model", "seed", "steps", "guidance", "strength", "size", "sampler"})
    add(find_setting(name));
  html += "<div>&nbsp;</div>" +
          line(QObject::tr("Made"), QLocale().toString(entry.created, QLocale::ShortFormat));
  std::ranges::for_each(all_settings(), add);
  return html + line(QObject::tr("File"), text_of(entry.file.string()));
}

}  // namespace overpaint
