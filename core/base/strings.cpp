#include "base/strings.h"

#include <openssl/sha.h>

#include <QRegularExpression>
#include <QString>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>

namespace overpaint {

bool remove_prefix(std::string& text, std::string_view prefix) {
  return text.starts_with(prefix) && replace_first(text, prefix, "");
}

bool remove_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

bool replace_first(std::string& text, std::string_view part, std::string_view replacement) {
  const size_t at = text.find(part);
  if (at != std::string::npos) text.replace(at, part.size(), replacement);
  return at != std::string::npos;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool is_utf8(std::string_view text) { return QByteArrayView(text).isValidUtf8(); }

std::string lower_case(std::string_view text) {
  return QString::fromUtf8(text.data(), std::ssize(text)).toLower().toStdString();
}

std::string file_safe_name(std::string_view text) {
  static const QRegularExpression others("[^a-z0-9]+");
  return QString::fromStdString(lower_case(text)).replace(others, "-").toStdString();
}

std::string sha256_text(std::string_view bytes) {
  QByteArray digest(SHA256_DIGEST_LENGTH, 0);
  SHA256(reinterpret_cast<const uchar*>(bytes.data()), bytes.size(),
         reinterpret_cast<uchar*>(digest.data()));
  return digest.toHex().toStdString();
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string without_weight(const std::string& text) {
  // A LoRA with two weights ends in ":te=NUMBER:unet=NUMBER".
  const size_t te = text.rfind(":te=");
  const size_t unet = text.rfind(":unet=");
  if (te < unet && unet != std::string::npos && parse_number(text.substr(te + 4, unet - te - 4)) &&
      parse_number(text.substr(unet + 6))) {
    return text.substr(0, te);
  }
  const size_t colon = text.rfind(':');
  const bool has_weight = colon != std::string::npos && parse_number(text.substr(colon + 1));
  return has_weight ? text.substr(0, colon) : text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  return str(count, " ", noun, count == 1 ? "" : "s");
}

std::string exact_text(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string bytes_text(int64_t bytes) {
  const auto amount = static_cast<double>(bytes);
  if (amount >= 1e9) return str(std::fixed, std::setprecision(1), amount / 1e9, " GB");
  if (amount >= 1e6) return str(std::llround(amount / 1e6), " MB");
  if (amount >= 1e3) return str(std::llround(amount / 1e3), " kB");
  return str(bytes, " bytes");
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return str(whole, " s");
  if (whole < 3600) return str(whole / 60, " min ", whole % 60, " s");
  return str(whole / 3600, " h ", whole / 60 % 60, " min");
}

}  // namespace overpaint
