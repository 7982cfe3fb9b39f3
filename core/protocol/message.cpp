#include "protocol/message.h"

#include <QtEndian>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);
/// In the order of their attachments.
constexpr std::array kPictureFields{"image", "mask"};

std::optional<PictureFile>* picture_in(const RequestView& request, const char* name) {
  return std::get<std::optional<PictureFile>*>(find_setting(name).find_member(request));
}

}  // namespace

std::string frame_header(const Message& message) {
  Json sizes = Json::array();
  for (const Blob& attachment : message.attachments) sizes.push_back(attachment->size());
  const std::string header = json_text(
      {{"type", message.type}, {"job", message.job}, {"body", message.body}, {"sizes", sizes}});
  std::string length(kLengthBytes, '\0');
  qToLittleEndian(static_cast<uint32_t>(header.size()), length.data());
  return length + header;
}

std::string frame(const Message& message) {
  std::string bytes = frame_header(message);
  for (const Blob& attachment : message.attachments) bytes += *attachment;
  return bytes;
}

std::optional<Message> MessageReader::next() {
  if (!message_) read_header();
  while (message_ && message_->attachments.size() < sizes_.size()) {
    const uint64_t size = sizes_[message_->attachments.size()];
    const size_t count = std::min(size - attachment_.size(), pending_.size());
    attachment_.reserve(size);
    attachment_.append(pending_, 0, count);
    pending_.erase(0, count);
    if (attachment_.size() < size) return std::nullopt;
    message_->attachments.push_back(make_blob(std::exchange(attachment_, {})));
  }
  return std::exchange(message_, std::nullopt);
}

void MessageReader::read_header() try {
  if (pending_.size() < kLengthBytes) return;
  const auto header_size = qFromLittleEndian<uint32_t>(pending_.data());
  if (header_size > kMaxHeaderBytes) {
    throw InputError("The other side does not speak Overpaint's protocol: it sent ",
                     json_text(pending_.substr(0, 60)), ".");
  }
  if (pending_.size() < kLengthBytes + header_size) return;
  const Json header = parse_json({&pending_[kLengthBytes], header_size}, "a message");
  sizes_ = header.value("sizes", std::vector<uint64_t>());
  uint64_t total = 0;
  for (const uint64_t size : sizes_) {
    if (size > kMaxAttachmentBytes - total) {
      throw InputError("A message's attachments are over the limit of ",
                       bytes_text(kMaxAttachmentBytes), ".");
    }
    total += size;
  }
  message_ = {header.at("type"), header.value("job", int64_t{0}),
              header.value("body", Json::object())};
  pending_.erase(0, kLengthBytes + header_size);
} catch (const Json::exception& error) {
  throw InputError("A message has a malformed header: ", error.what(), ".");
}

Message request_message(std::string type, int64_t job, const RequestView& request) {
  Message message{std::move(type), job, {{"settings", settings_to_json(request)}}};
  for (const char* name : kPictureFields) {
    const std::optional<PictureFile>* file = picture_in(request, name);
    if (!file || !*file) continue;
    message.body["settings"].erase(name);
    message.body[name] = (*file)->name;
    message.attachments.push_back((*file)->bytes);
  }
  return message;
}

void read_request(const Message& message, const RequestRef& request) {
  const Config body = Config::parse(json_text(message.body), "the request");
  read_settings(body["settings"], request);
  for (size_t at = 0; at < std::min(message.attachments.size(), kPictureFields.size()); ++at) {
    const char* name = kPictureFields.at(at);
    if (std::optional<PictureFile>* file = picture_in(request, name))
      *file = {body[name].text(name), message.attachments[at]};
  }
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
