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
  if (stage == "prepare") return str("Encoding picture ", done, " of ", total, left);
  if (stage == "save") return "Saving " + subject;
  if (stage == "check") return "Checking " + subject;
  if (stage == "load") return "Loading " + subject;
  if (stage == "text") return "Reading the prompt";
  if (stage == "encode") return "Encoding the picture";
  if (stage == "decode") return "Decoding the result";
  return str("Step ", done, " of ", total, left);
}

}  // namespace overpaint::reply
