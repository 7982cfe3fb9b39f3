#include "pages/batch/sweep_values.h"

#include <QRegularExpression>

#include "state/text.h"
#include "widgets/fields/editor.h"

namespace overpaint {
namespace {

/// Reads names or titles. Titles have spaces in them, so the longest run of words is tried first.
Texts choices_in(const Setting& setting, const QString& text) {
  static const QRegularExpression separator("[,;|]");
  constexpr int kMostWords = 4;
  Texts values;
  for (const QString& part : text.split(separator)) {
    QStringList words = part.simplified().split(' ', Qt::SkipEmptyParts);
    while (!words.isEmpty()) {
      qsizetype length = std::min<qsizetype>(words.size(), kMostWords);
      while (length > 1 && !choice_named(setting, words.first(length).join(' '))) --length;
      const QString name = words.first(length).join(' ');
      values.push_back(choice_named(setting, name).value_or(name).toStdString());
      words.remove(0, length);
    }
  }
  return values;
}

}  // namespace

bool is_free_text(const Setting& setting) {
  return setting.choices.empty() &&
         (setting.holds<std::string>() || setting.holds<Texts>() || setting.has_pictures());
}

Texts read_sweep_values(const Setting& setting, const QString& text) {
  static const QRegularExpression range(
      R"(^\s*([\d.]+)\s+to\s+([\d.]+)(?:\s+step\s+([\d.]+))?\s*$)");
  if (const auto match = range.match(text); match.hasMatch() && !is_free_text(setting)) {
    return range_values(match.captured(1).toDouble(), match.captured(2).toDouble(),
                        match.hasCaptured(3) ? match.captured(3).toDouble() : 1);
  }
  if (!setting.choices.empty()) return choices_in(setting, text);
  // "0,4" stays whole, to be refused, rather than becoming 0 and 4.
  const bool may_be_decimal_comma = setting.holds<double>() && !text.contains('.');
  const QRegularExpression separator(is_free_text(setting)  ? R"(\s*\n\s*|\s\|\s)"
                                     : may_be_decimal_comma ? R"([,;]?\s+|;|,$)"
                                                            : R"([,;\s]+)");
  Texts values;
  for (const QString& value : text.split(separator, Qt::SkipEmptyParts))
    values.push_back(value.trimmed().toStdString());
  return values;
}

QStringList offered_values(const Setting& setting) {
  if (setting.holds<bool>()) return {"false", "true"};
  if (setting.holds<Size>())
    return {"512x512", "512x768", "768x512", "1024x1024", "832x1216", "1216x832"};
  QStringList titles;
  for (const QString& choice : choices_of(setting)) titles.append(title_of_choice(choice));
  return titles;
}

NumberRange usual_range(const Setting& setting) {
  static const std::map<std::string_view, NumberRange> ranges{
      {"strength", {0.3, 0.9, 0.2}}, {"guidance", {2, 8, 2}}, {"steps", {10, 40, 10}}};
  if (ranges.contains(setting.name)) return ranges.at(setting.name);
  if (setting.holds<double>() && setting.most <= 1) return {0.25, 1, 0.25};
  const double first = std::max(setting.least, 1.0);
  return {first, first + 3, 1};
}

}  // namespace overpaint
