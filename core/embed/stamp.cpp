#include "embed/stamp.h"

#include <charconv>
#include <iomanip>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/strings.h"
#include "base/system.h"

namespace overpaint {
namespace {

constexpr std::string_view kMark = "overpaint-1:";
constexpr int64_t kHeadBytes = 256;
constexpr size_t kFingerprintDigits = 24;
constexpr int kNumberDigits = 10;
/// The stamp's length without the origin, which follows it.
constexpr size_t kStampBytes = kMark.size() + kFingerprintDigits + size_t{3} * (1 + kNumberDigits);
constexpr size_t kOriginDigits = 8;
constexpr size_t kOriginBytes = 2 * (1 + kOriginDigits);
/// How much of a file must be read to be sure of having the whole stamp and origin.
constexpr int64_t kStampSearchBytes = kHeadBytes + kStampBytes + kOriginBytes;

struct Stamp {
  size_t at = 0;
  std::string fingerprint = std::string(kFingerprintDigits, '0');
  int64_t size = 0;
  int64_t time = 0;
  int64_t checksum = 0;

  static std::optional<Stamp> find(std::string_view bytes) {
    Stamp stamp{bytes.substr(0, kHeadBytes).find(kMark)};
    if (stamp.at == std::string_view::npos || bytes.size() < stamp.at + kStampBytes)
      return std::nullopt;
    stamp.fingerprint = bytes.substr(stamp.at + kMark.size(), kFingerprintDigits);
    const char* digits = bytes.data() + stamp.at + kMark.size() + kFingerprintDigits;
    for (int64_t* number : {&stamp.size, &stamp.time, &stamp.checksum}) {
      std::from_chars(digits + 1, digits + 1 + kNumberDigits, *number, 16);
      digits += 1 + kNumberDigits;
    }
    return stamp;
  }

  std::string text() const {
    const auto field = [](int64_t number) {
      return str(":", std::hex, std::setw(kNumberDigits), std::setfill('0'), number);
    };
    return str(kMark, fingerprint, field(size), field(time), field(checksum));
  }

  uint32_t checksum_of_rest(std::string_view bytes) const {
    return crc32_of(bytes.substr(at + kStampBytes), crc32_of(bytes.substr(0, at)));
  }
};

}  // namespace

Origin Origin::of(const std::string& recipe, const std::string& input) {
  return {recipe.substr(0, kOriginDigits), sha256_text(input).substr(0, kOriginDigits)};
}

std::string blank_stamp(const Origin& origin) {
  static const std::string blank = Stamp().text();
  return blank + ":" + origin.recipe + ":" + origin.input;
}

void write_stamped(const fs::path& path, std::string bytes, const std::string& fingerprint) {
  Stamp stamp = Stamp::find(bytes).value();
  // Use an even second in the past: every file system can store it, and any later edit changes it.
  const int64_t time = std::time(nullptr) / 2 * 2 - 2;
  stamp = {stamp.at, fingerprint.substr(0, kFingerprintDigits), std::ssize(bytes), time,
           stamp.checksum_of_rest(bytes)};
  bytes.replace(stamp.at, kStampBytes, stamp.text());
  write_file_unsynced(path, bytes, time);
}

Condition condition_of(const fs::path& path, const std::string& fingerprint, bool read_all) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return Condition::Missing;
  const ReadOnlyFile file(path);
  const std::string head = file.head(kStampSearchBytes);
  const std::optional<Stamp> stamp = Stamp::find(head);
  // A file that is this short, or starts with only zeros, is left by a crash and not by a tool.
  const bool is_crash_remnant =
      file.size() < kHeadBytes || head.find_first_not_of('\0') == std::string::npos;
  if (!stamp) return is_crash_remnant ? Condition::Damaged : Condition::Foreign;
  if (stamp->size != file.size()) return Condition::Damaged;
  if (!fingerprint.starts_with(stamp->fingerprint)) return Condition::Stale;
  const bool is_trusted = !read_all && stamp->time == file.modified();
  return is_trusted || read_if_sound(path) ? Condition::Current : Condition::Damaged;
}

std::optional<Origin> origin_of(const fs::path& path) {
  const std::string head = ReadOnlyFile(path).head(kStampSearchBytes);
  const std::optional<Stamp> stamp = Stamp::find(head);
  const std::string rest = stamp ? head.substr(stamp->at + kStampBytes) : "";
  if (rest.size() < kOriginBytes || !rest.starts_with(':')) return std::nullopt;
  return Origin{rest.substr(1, kOriginDigits), rest.substr(2 + kOriginDigits, kOriginDigits)};
}

std::optional<std::string> read_if_sound(const fs::path& path) {
  std::string bytes = read_file(path, 2 * kGibibyte);
  const std::optional<Stamp> stamp = Stamp::find(bytes);
  if (!stamp || stamp->checksum != stamp->checksum_of_rest(bytes)) return std::nullopt;
  return bytes;
}

}  // namespace overpaint
