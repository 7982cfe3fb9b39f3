#include "text/kohya_text.h"

#include <QHash>
#include <QRegularExpression>

namespace overpaint {
namespace {

QString with_entities_decoded(QString text) {
  static const QRegularExpression entity("&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|([a-z]+));");
  static const QHash<QString, char32_t> named{{"amp", '&'},  {"lt", '<'},    {"gt", '>'},
                                              {"quot", '"'}, {"apos", '\''}, {"nbsp", 0xA0}};
  for (auto match = entity.match(text); match.hasMatch();) {
    char32_t code = named.value(match.captured(3));
    if (match.hasCaptured(1)) code = match.captured(1).toUInt();
    if (match.hasCaptured(2)) code = match.captured(2).toUInt(nullptr, 16);
    const bool is_known =
        code > 0 && code <= QChar::LastValidCodePoint && !QChar::isSurrogate(code);
    // The search resumes at the replacement, because ftfy decodes "&amp;quot;" twice.
    const qsizetype next = is_known ? match.capturedStart() : match.capturedEnd();
    if (is_known) text.replace(next, match.capturedLength(), QString::fromUcs4(&code, 1));
    match = entity.match(text, next);
  }
  return text;
}

QString plain_form_of(QChar letter) {
  const auto is_in = [code = letter.unicode()](char16_t first, char16_t last) {
    return code >= first && code <= last;
  };
  if (is_in(0x2018, 0x201B) || letter == u'\u02BC') return "'";
  if (is_in(0x201C, 0x201F)) return "\"";
  const bool is_ligature =
      is_in(0x132, 0x133) || is_in(0x1C4, 0x1CC) || is_in(0x1F1, 0x1F3) || is_in(0xFB00, 0xFB06);
  if (letter == u'\u0149') return "'n";
  if (is_ligature) return letter.decomposition();
  if (is_in(0xFF01, 0xFFEF)) return QString(letter).normalized(QString::NormalizationForm_KC);
  const bool is_control = is_in(0, 8) || is_in(0xB, 0xB) || is_in(0xE, 0x1F) || is_in(0x7F, 0x7F) ||
                          is_in(0x206A, 0x206F) || is_in(0xFEFF, 0xFEFF) || is_in(0xFFF9, 0xFFFC);
  return is_control ? QString() : QString(letter);
}

}  // namespace

std::string cleaned_as_kohya(const std::string& caption) {
  QString text = QString::fromStdString(caption);
  // ftfy does not decode entities in text that may be HTML.
  if (!text.contains('<')) text = with_entities_decoded(text);
  QString cleaned;
  for (const QChar letter : std::as_const(text)) cleaned += plain_form_of(letter);
  return cleaned.toStdString();
}

}  // namespace overpaint
