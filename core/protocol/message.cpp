#include "protocol/message.h"

#include <QtEndian>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);
/// These two pictures are named in the body itself, and not among its settings.
constexpr std::array kBodyPictures{"image", "mask"};

/// The key of the picture in each attachment. A client that lists no keys sends the image first and
/// then the mask.
Texts attachment_keys(const Config& body, size_t count) {
  Texts keys;
  if (!body["attachments"].is_set()) {
    const bool is_mask_alone = count == 1 && body["mask"].is_set() && !body["image"].is_set();
    keys = is_mask_alone ? Texts{"mask"} : Texts{"image", "mask"};
    keys.resize(std::min(count, keys.size()));
    return keys;
  }
  for (const Config& key : body["attachments"].items()) keys.push_back(key.text());
  if (keys.size() != count) body["attachments"].reject("it must name each attachment");
  return keys;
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
  Message message{std::move(type), job};
  Json settings = settings_to_json(request);
  for (const auto& [setting, key, file] : pictures_of(request)) {
    if (file->bytes) {
      message.body["attachments"].push_back(key);
      message.attachments.push_back(file->bytes);
    }
    const bool is_named_in_body = std::ranges::count(kBodyPictures, key) > 0;
    if (is_named_in_body) message.body[key] = file->name;
    // A path on this machine means nothing to the engine.
    if (is_named_in_body || !file->bytes) settings.erase(std::string(setting));
  }
  message.body["settings"] = std::move(settings);
  return message;
}

void read_request(const Message& message, const RequestRef& request) {
  const Config body = Config::parse(json_text(message.body), "the request");
  std::map<std::string, Blob> attached;
  for (const std::string& key : attachment_keys(body, message.attachments.size())) {
    if (!attached.emplace(key, message.attachments[attached.size()]).second)
      body["attachments"].reject("it has a key twice");
    if (std::ranges::count(kBodyPictures, key) > 0)
      find_setting(key).assign_without_loading(request, body[key].text(key));
  }
  read_settings(body["settings"], request, attached);
  for (const PictureInRequest& picture : pictures_of(request)) attached.erase(picture.key);
  for (const auto& [key, bytes] : attached) {
    if (find_setting(key.substr(0, key.find('/')), request.declarations).applies_to(request))
      throw InputError("No setting names a picture for the attachment ", key, ".");
  }
}

}  // namespace overpaint
