#include <iomanip>

#include "base/strings.h"
#include "protocol/replies.h"

namespace overpaint::reply {

std::string Progress::text() const {
  const std::string left = seconds_left ? str(", ", duration_text(*seconds_left), " left") : "";
  if (stage == "download") {
    return str("Downloading ", subject, ": ", bytes_text(done), " of ", bytes_text(total), left);
  }
  if (stage == "scan") return str("Reading model ", done, " of ", total);
  if (stage == "survey") return str("Checked ", done, " captions");
  if (stage == "embed") return str("Caption ", done, " of ", total, left);
  if (stage == "tune") return str("Tuning ", done, " of ", total, ": ", subject);
  if (stage == "quantize")
    return str("Quantising: ", 100 * done / std::max<int64_t>(total, 1), "%", left);
  if (stage == "prepare") return str("Encoding picture ", done, " of ", total, left);
  if (stage == "save") return "Saving " + subject;
  if (stage == "check") return "Checking " + subject;
  if (stage == "load") return "Loading " + subject;
  if (stage == "text") return "Reading the prompt";
  const std::string part = total > 0 ? str(": ", done, " of ", counted(total, "tile")) : "";
  if (stage == "encode") return "Encoding the picture" + part;
  if (stage == "decode") return "Decoding the result" + part;
  if (stage == "upscale") return str("Enlarging: ", done, " of ", counted(total, "tile"), left);
  const std::string steps = str(" of ", total, subject.empty() ? "" : " in ", subject);
  if (tile && tiles) return str("Step ", done + 1, steps, ", tile ", *tile, " of ", *tiles, left);
  return str("Step ", done, steps, left);
}

double Progress::share() const {
  const double of_step =
      tile && tiles ? static_cast<double>(*tile - 1) / static_cast<double>(*tiles) : 0;
  return (static_cast<double>(done) + of_step) / static_cast<double>(total);
}

void Progress::advance(double seconds) {
  ++done;
  tile = tiles = std::nullopt;
  seconds_left = seconds * (1 / share() - 1);
}

std::string Quantisation::text() const {
  return str("In ", format, " the weights take ", bytes_text(bytes), " in place of ",
             bytes_text(bytes_before),
             step_error
                 ? str(", and one step differs by ", std::setprecision(2), 100 * *step_error, "%.")
                 : ".");
}

}  // namespace overpaint::reply
