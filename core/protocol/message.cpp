#include "protocol/message.h"

#include <QtEndian>

#include "base/errors.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);

}  // namespace

std::string frame(const Message& message) {
  Json sizes = Json::array();
  for (const std::string& attachment : message.attachments) sizes.push_back(attachment.size());
  const std::string header = json_text(
      {{"type", message.type}, {"job", message.job}, {"body", message.body}, {"sizes", sizes}});
  std::string bytes(kLengthBytes, '\0');
  qToLittleEndian(static_cast<uint32_t>(header.size()), bytes.data());
  bytes += header;
  for (const std::string& attachment : message.attachments) bytes += attachment;
  return bytes;
}

std::optional<Message> MessageReader::next() try {
  if (pending_.size() < kLengthBytes) return std::nullopt;
  const auto header_size = qFromLittleEndian<uint32_t>(pending_.data());
  if (header_size > kMaxHeaderBytes) {
    throw InputError("The other side does not speak Overpaint's protocol: it sent ",
                     json_text(pending_.substr(0, 60)), ".");
  }
  size_t end = kLengthBytes + header_size;
  if (pending_.size() < end) return std::nullopt;

  const Json header = parse_json({&pending_[kLengthBytes], header_size}, "a message");
  const auto sizes = header.value("sizes", std::vector<uint64_t>());
  uint64_t total = 0;
  for (const uint64_t size : sizes) {
    if (size > kMaxAttachmentBytes - total) {
      throw InputError("A message's attachments are over the limit of ",
                       bytes_text(kMaxAttachmentBytes), ".");
    }
    total += size;
  }
  if (pending_.size() < end + total) return std::nullopt;

  Message message{header.at("type"), header.value("job", int64_t{0}),
                  header.value("body", Json::object())};
  for (const uint64_t size : sizes) {
    message.attachments.push_back(pending_.substr(end, size));
    end += size;
  }
  pending_ = pending_.substr(end);
  return message;
} catch (const Json::exception& error) {
  throw InputError("A message has a malformed header: ", error.what(), ".");
}

Message request_message(std::string type, int64_t job, Request request) {
  Message message{std::move(type), job};
  if (request.image) {
    message.body["image"] = request.image->name;
    message.attachments.push_back(*request.image->bytes);
    request.image.reset();
  }
  message.body["settings"] = settings_to_json(request);
  return message;
}

Request read_request(const Message& message) {
  const Config body = Config::parse(json_text(message.body), "the request");
  Request request = settings_from_config(body["settings"]);
  if (!message.attachments.empty()) {
    request.image = {body["image"].text("picture"),
                     std::make_shared<const std::string>(message.attachments.front())};
  }
  return request;
}

Message progress_message(int64_t job, const Progress& progress) {
  Json body = {{"stage", progress.stage},
               {"subject", progress.subject},
               {"done", progress.done},
               {"total", progress.total}};
  if (progress.seconds_left) body["seconds_left"] = *progress.seconds_left;
  return {"progress", job, std::move(body)};
}

Progress read_progress(const Message& message) {
  const Json& body = message.body;
  Progress progress{body.at("stage"), body.at("subject"), body.at("done"), body.at("total")};
  if (body.contains("seconds_left")) progress.seconds_left = body.at("seconds_left");
  return progress;
}

}  // namespace overpaint
