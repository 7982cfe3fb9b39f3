#include "base/strings.h"

#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>

namespace overpaint {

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
