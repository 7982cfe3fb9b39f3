#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/numbers.h"
#include "settings/settings.h"

namespace overpaint {

constexpr int kProtocolVersion = 1;
constexpr int64_t kMaxHeaderBytes = 16 * kMebibyte;
constexpr int64_t kMaxAttachmentBytes = kGibibyte;

/// One message between the studio and the engine; docs/protocol.md lists the types.
struct Message {
  std::string type;
  int64_t job = 0;
  Json body = Json::object();
  std::vector<Blob> attachments = {};
};

/// The bytes that come before the attachments: the length of the JSON, and the JSON.
std::string frame_header(const Message& message);
std::string frame(const Message& message);

/// Reassembles messages from a stream that arrives in pieces of any size.
class MessageReader {
 public:
  void feed(std::string_view bytes) { pending_ += bytes; }

  /// The next whole message, if one has arrived. Throws InputError if the stream is malformed.
  std::optional<Message> next();

 private:
  void read_header();

  std::string pending_;
  /// The message whose attachments are still arriving, and their sizes. Each attachment has a
  /// buffer of its own, so that a large one is never copied as a whole.
  std::optional<Message> message_;
  std::vector<uint64_t> sizes_;
  std::string attachment_;
};

/// Each picture of the request becomes an attachment.
Message request_message(std::string type, int64_t job, const RequestView& request);
void read_request(const Message& message, const RequestRef& request);

template <RequestType T = Request>
T read_request(const Message& message) {
  T request;
  read_request(message, request);
  return request;
}

}  // namespace overpaint
