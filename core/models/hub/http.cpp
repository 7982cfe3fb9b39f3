#include "models/hub/http.h"

#include <QEventLoop>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QTimer>
#include <thread>

#include "base/errors.h"
#include "base/numbers.h"
#include "models/hub/cache.h"

namespace overpaint::hub {
namespace {

constexpr std::chrono::milliseconds kCancelPoll{50};

int timeout_milliseconds(const char* variable) {
  const double seconds = qEnvironmentVariable(variable).toDouble();
  return static_cast<int>(1000 * (seconds > 0 ? std::min(seconds, 3600.0) : 10));
}

Response response_so_far(const QNetworkReply& reply) {
  Response response{reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt(), {}, {}};
  for (const auto& [name, value] : reply.rawHeaderPairs()) response.headers[name.toLower()] = value;
  return response;
}

bool have_same_origin(const QUrl& first, const QUrl& second) {
  const int default_port = first.scheme() == "https" ? 443 : 80;
  return first.scheme() == second.scheme() && first.host() == second.host() &&
         first.port(default_port) == second.port(default_port);
}

}  // namespace

std::optional<int64_t> Response::retry_after() const {
  // The hub's own header is RateLimit: "api";r=0;t=55, for requests left and seconds to wait.
  static const QRegularExpression used_up(R"(;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+))");
  const auto limit = used_up.match(QString::fromLatin1(headers["ratelimit"]));
  if (status == 429 && limit.hasMatch()) return limit.captured(1).toLongLong();

  const auto time_in = [&](const char* header) {
    return QDateTime::fromString(QString::fromLatin1(headers[header]).replace("GMT", "+0000"),
                                 Qt::RFC2822Date);
  };
  bool is_number = false;
  const int64_t seconds = headers["retry-after"].toLongLong(&is_number);
  if (is_number) return seconds;
  if (!time_in("retry-after").isValid()) return std::nullopt;
  const QDateTime now =
      time_in("date").isValid() ? time_in("date") : QDateTime::currentDateTimeUtc();
  return now.secsTo(time_in("retry-after"));
}

Http::Http(QUrl endpoint, QByteArray token, Observer& observer)
    : endpoint_(std::move(endpoint)), token_(std::move(token)), observer_(observer) {}

Response Http::head(const QUrl& url) { return follow(url, 0, {}); }

Response Http::get(const QUrl& url, int64_t offset, const Receiver& receive) {
  return follow(url, offset, receive);
}

void Http::back_off(const Response& response, int attempt) const {
  constexpr int64_t kMaxWaitSeconds = 600;
  double seconds = 0.25 * (1 << attempt);
  if (const int64_t requested = response.retry_after().value_or(0); requested > 0) {
    const std::string demand =
        str("The hub is busy (HTTP ", response.status, ") and asks for a wait of ",
            duration_text(static_cast<double>(requested)));
    if (requested > kMaxWaitSeconds)
      throw Error("", demand, ": try again then. With HF_TOKEN set, it allows more requests.");
    observer_.notice(demand + ".");
    seconds = std::max(seconds, static_cast<double>(requested));
  }
  for (const Stopwatch waited; waited.seconds() < seconds;) {
    throw_if_cancelled(observer_.stop());
    std::this_thread::sleep_for(kCancelPoll);
  }
}

bool Http::is_hub(const QUrl& url) const {
  // A mirror may redirect to the hub itself, where a gated model needs the token.
  return have_same_origin(url, endpoint_) || have_same_origin(url, QUrl(kDefaultEndpoint));
}

Response Http::follow(QUrl url, int64_t offset, const Receiver& receive) {
  constexpr int kMaxRedirects = 10;
  QByteArray commit;
  for (int redirects = 0; redirects < kMaxRedirects; ++redirects) {
    Response response = exchange(url, offset, receive);
    if (commit.isEmpty()) commit = response.headers.value("x-repo-commit");
    response.headers["x-repo-commit"] = commit;
    if (!response.is_redirect()) return response;
    url = url.resolved(QUrl::fromEncoded(response.headers["location"]));
    const bool has_hash = response.headers.contains("x-linked-etag") ||
                          (!commit.isEmpty() && response.headers.contains("etag") && !is_hub(url));
    if (!receive && has_hash) return response;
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
  // The event loop only waits. `receive` runs outside it, since exceptions must not cross Qt code.
  QEventLoop loop;
  QTimer poll;
  QObject::connect(&poll, &QTimer::timeout, &loop, &QEventLoop::quit);
  QObject::connect(reply.get(), &QNetworkReply::readyRead, &loop, &QEventLoop::quit);
  QObject::connect(reply.get(), &QNetworkReply::finished, &loop, &QEventLoop::quit);
  poll.start(kCancelPoll);
  for (Response start; !reply->isFinished();) {
    loop.exec();
    throw_if_cancelled(observer_.stop());
    if (reply->bytesAvailable() == 0) continue;
    const QByteArray bytes = reply->readAll();
    if (start.status == 0) start = response_so_far(*reply);
    if (receive && start.status / 100 == 2) receive(start, bytes);
  }

  Response response = response_so_far(*reply);
  if (reply->error() == QNetworkReply::OperationCanceledError) {
    response.failure = "the connection timed out";
  } else if (reply->error() != QNetworkReply::NoError && response.status < 400) {
    response.failure = reply->errorString().toStdString();
  }
  return response;
}

}  // namespace overpaint::hub
