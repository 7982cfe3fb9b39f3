#include "models/hub/http.h"

#include <QEventLoop>
#include <QNetworkReply>
#include <QTimer>
#include <thread>

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint::hub {
namespace {

constexpr std::chrono::milliseconds kCancelPoll{50};

int timeout_milliseconds(const char* variable) {
  const double seconds = qEnvironmentVariable(variable).toDouble();
  return static_cast<int>(1000 * (seconds > 0 ? std::min(seconds, 3600.0) : 10));
}

int status_of(const QNetworkReply& reply) {
  return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
}

}  // namespace

Http::Http(QUrl endpoint, QByteArray token, std::stop_token stop)
    : endpoint_(std::move(endpoint)), token_(std::move(token)), stop_(std::move(stop)) {}

Response Http::head(const QUrl& url) { return follow(url, 0, {}); }

Response Http::get(const QUrl& url, int64_t offset, const Receiver& receive) {
  return follow(url, offset, receive);
}

void Http::back_off(int attempt) const {
  for (int waited = 0; waited < 5 << attempt; ++waited) {
    throw_if_cancelled(stop_);
    std::this_thread::sleep_for(kCancelPoll);
  }
}

bool Http::is_hub(const QUrl& url) const {
  return url.scheme() == endpoint_.scheme() && url.host() == endpoint_.host() &&
         url.port() == endpoint_.port();
}

Response Http::follow(QUrl url, int64_t offset, const Receiver& receive) {
  constexpr int kMaxRedirects = 10;
  for (int redirects = 0; redirects < kMaxRedirects; ++redirects) {
    Response response = exchange(url, offset, receive);
    if (!response.is_redirect()) return response;
    url = url.resolved(QUrl::fromEncoded(response.headers["location"]));
    if (!receive && !is_hub(url)) return response;
    if (url.scheme() != "https" && url.scheme() != endpoint_.scheme()) {
      return {0, {}, "it redirects to an address that is not secure"};
    }
  }
  return {0, {}, "it redirects too often"};
}

Response Http::exchange(const QUrl& url, int64_t offset, const Receiver& receive) {
  QNetworkRequest request(url);
  request.setAttribute(QNetworkRequest::RedirectPolicyAttribute,
                       QNetworkRequest::ManualRedirectPolicy);
  request.setAttribute(QNetworkRequest::Http2AllowedAttribute, false);
  request.setRawHeader("Accept-Encoding", "identity");
  request.setRawHeader("User-Agent", "overpaint/" OVERPAINT_VERSION);
  if (!token_.isEmpty() && is_hub(url)) request.setRawHeader("Authorization", "Bearer " + token_);
  if (offset > 0) request.setRawHeader("Range", "bytes=" + QByteArray::number(offset) + "-");
  request.setTransferTimeout(
      timeout_milliseconds(receive ? "HF_HUB_DOWNLOAD_TIMEOUT" : "HF_HUB_ETAG_TIMEOUT"));

  const std::unique_ptr<QNetworkReply> reply(receive ? network_.get(request)
                                                     : network_.head(request));
  reply->setReadBufferSize(16 * kMebibyte);
  // The loop only waits. The work is done outside it, where an exception may pass.
  QEventLoop loop;
  QTimer poll;
  QObject::connect(&poll, &QTimer::timeout, &loop, &QEventLoop::quit);
  QObject::connect(reply.get(), &QNetworkReply::readyRead, &loop, &QEventLoop::quit);
  QObject::connect(reply.get(), &QNetworkReply::finished, &loop, &QEventLoop::quit);
  poll.start(kCancelPoll);
  while (!reply->isFinished()) {
    loop.exec();
    throw_if_cancelled(stop_);
    if (reply->bytesAvailable() == 0) continue;
    const QByteArray bytes = reply->readAll();
    if (receive && status_of(*reply) / 100 == 2) receive(status_of(*reply), bytes);
  }

  Response response{status_of(*reply), {}, {}};
  for (const auto& [name, value] : reply->rawHeaderPairs())
    response.headers[name.toLower()] = value;
  if (reply->error() == QNetworkReply::OperationCanceledError) {
    response.failure = "the connection timed out";
  } else if (reply->error() != QNetworkReply::NoError && response.status < 400) {
    response.failure = reply->errorString().toStdString();
  }
  return response;
}

}  // namespace overpaint::hub
