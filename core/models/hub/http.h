#pragma once

#include <QNetworkAccessManager>
#include <QUrl>
#include <functional>
#include <stop_token>

namespace overpaint::hub {

struct Response {
  /// 0 if no answer came.
  int status = 0;
  /// By lower-case name.
  QHash<QByteArray, QByteArray> headers;
  /// Why the exchange did not reach its end; empty if it did.
  std::string failure;

  bool is_redirect() const { return status / 100 == 3 && headers.contains("location"); }
  /// Whether the same request may well succeed in a moment.
  bool is_transient() const { return status == 408 || status == 429 || status / 100 == 5; }
};

/// Blocking requests to the hub. The token goes to the hub alone, never where it redirects to.
class Http {
 public:
  using Receiver = std::function<void(int status, const QByteArray& bytes)>;

  Http(QUrl endpoint, QByteArray token, std::stop_token stop);

  /// Follows redirects within the hub only: the one that leaves it describes the file.
  Response head(const QUrl& url);

  /// Asks for the bytes from `offset` on, and passes on those of a successful answer.
  Response get(const QUrl& url, int64_t offset, const Receiver& receive);

  /// Waits before try number `attempt`, and longer for a later one.
  void back_off(int attempt) const;

 private:
  bool is_hub(const QUrl& url) const;
  Response follow(QUrl url, int64_t offset, const Receiver& receive);
  Response exchange(const QUrl& url, int64_t offset, const Receiver& receive);

  QUrl endpoint_;
  QByteArray token_;
  std::stop_token stop_;
  QNetworkAccessManager network_;
};

}  // namespace overpaint::hub
