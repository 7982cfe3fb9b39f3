#pragma once

#include <QNetworkAccessManager>
#include <QUrl>
#include <functional>

#include "protocol/observer.h"

namespace overpaint::hub {

struct Response {
  /// The HTTP status, or 0 if there was no response.
  int status = 0;
  /// The headers, by lower-case name.
  QHash<QByteArray, QByteArray> headers;
  /// Why the request did not complete; empty if it did.
  std::string failure;

  bool is_redirect() const { return status / 100 == 3 && headers.contains("location"); }
  /// True if a retry of the same request may succeed.
  bool is_transient() const { return status == 408 || status == 429 || status / 100 == 5; }
  /// The seconds that the server asks us to wait before trying again, if it says.
  std::optional<int64_t> retry_after() const;
};

/// Blocking HTTP requests to the hub. The token is never sent to other hosts that it redirects to.
class Http {
 public:
  using Receiver = std::function<void(const Response& start, const QByteArray& bytes)>;

  Http(QUrl endpoint, QByteArray token, Observer& observer);

  /// Sends HEAD, and follows redirects to any host until a response has the file's hash. It stops
  /// there, because the storage server behind it knows neither the hub's commits nor its hashes.
  Response head(const QUrl& url);

  /// Requests the bytes from `offset` on, and passes the body of a 2xx response to `receive`.
  Response get(const QUrl& url, int64_t offset, const Receiver& receive);

  /// Sleeps before a retry: as long as the server asks, or else exponentially longer with each
  /// `attempt`. Throws Error if the server asks for more than ten minutes.
  void back_off(const Response& response, int attempt) const;

 private:
  bool is_hub(const QUrl& url) const;
  Response follow(QUrl url, int64_t offset, const Receiver& receive);
  Response exchange(const QUrl& url, int64_t offset, const Receiver& receive);

  QUrl endpoint_;
  QByteArray token_;
  Observer& observer_;
  QNetworkAccessManager network_;
};

}  // namespace overpaint::hub
