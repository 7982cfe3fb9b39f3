#include "models/hub/repository.h"

#include "base/errors.h"
#include "base/system.h"
#include "models/hub/download.h"

namespace overpaint::hub {

Repository::Repository(std::string name, Environment environment, Observer& observer)
    : name_(std::move(name)),
      environment_(std::move(environment)),
      observer_(observer),
      cache_(environment_.cache, name_) {
  if (!is_repository_name(name_)) {
    throw InputError("The name ", fs::path(name_), " is not of the form owner/model.");
  }
}

Repository::~Repository() = default;

std::optional<fs::path> Repository::find(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    check_stays_inside(name);
    if (auto path = cache_.find(name)) return path;
  }
  for (const std::string& name : names) {
    if (environment_.offline || obstacle_ || cache_.is_known_absent(name)) continue;
    if (auto path = fetch(name)) return path;
  }
  return std::nullopt;
}

void Repository::report_missing(const std::string& name) const {
  if (obstacle_) std::rethrow_exception(obstacle_);
  if (environment_.offline) {
    throw InputError("The cache has no ", name, " of ", name_, ", and HF_HUB_OFFLINE is set.");
  }
  if (cache_.commit()) throw InputError("The hub's model ", name_, " has no ", name, ".");
  throw InputError("There is no folder named ", name_, ", and no model of that name with a ", name,
                   " on the hub.");
}

std::optional<fs::path> Repository::fetch(const std::string& name) {
  const Response response = describe(name);
  obstacle_ = obstacle_in(response);
  if (obstacle_) return std::nullopt;
  if (response.status == 404) {
    cache_.mark_absent(name);
    return std::nullopt;
  }

  const auto& headers = response.headers;
  const std::string commit = headers["x-repo-commit"].toStdString();
  const std::string digest = headers.value("x-linked-etag", headers["etag"])
                                 .replace("W/", "")
                                 .replace('"', "")
                                 .toStdString();
  bool has_size = false;
  const int64_t size =
      headers.value("x-linked-size", response.is_redirect() ? "" : headers["content-length"])
          .toLongLong(&has_size);
  if (!is_digest(commit) || !is_digest(digest) || !has_size || size < 0) {
    throw Error("The server at ", environment_.endpoint, " gave no commit, hash and size for ",
                name, ", so it is probably not a model hub.");
  }
  if (!cache_.commit()) cache_.pin(commit);

  const FileLock lock(cache_.lock(digest), observer_.stop());
  if (!fs::exists(cache_.blob(digest))) {
    download(*http_, {name, QUrl(url(name).c_str()), digest, size}, cache_.blob(digest), observer_);
  }
  return cache_.link(name, digest);
}

Response Repository::describe(const std::string& name) {
  if (!http_) {
    http_ = std::make_unique<Http>(QUrl(environment_.endpoint.c_str()), environment_.token.c_str(),
                                   observer_.stop());
  }
  for (int attempt = 0;; ++attempt) {
    Response response = http_->head(QUrl(url(name).c_str()));
    if (!response.is_transient() || attempt == 4) return response;
    http_->back_off(attempt);
  }
}

std::exception_ptr Repository::obstacle_in(const Response& response) const {
  const QByteArray code = response.headers["x-error-code"];
  if (response.status == 0) {
    return std::make_exception_ptr(Error("The hub at ", environment_.endpoint,
                                         " cannot be reached for ", name_, ": ", response.failure,
                                         "."));
  }
  if (code == "GatedRepo") {
    const std::string reason = response.headers["x-error-message"].left(300).toStdString();
    return std::make_exception_ptr(InputError("The model ", name_, " is gated",
                                              reason.empty() ? "" : " (\"" + reason + "\")",
                                              ": accept its terms at ", environment_.endpoint, "/",
                                              name_, " and set HF_TOKEN to your access token."));
  }
  if (code == "RepoNotFound" || response.status == 401) {
    return std::make_exception_ptr(InputError(
        "There is no folder named ", name_,
        ", and the hub has no such model, or it is private and needs a valid HF_TOKEN."));
  }
  if (response.status < 400 || (response.status == 404 && code != "RevisionNotFound")) return {};
  return std::make_exception_ptr(
      Error("The hub refused to serve ", name_, " (HTTP ", response.status,
            "), so try again later or from another network, or use a copy in a folder."));
}

std::string Repository::url(const std::string& name) const {
  return str(environment_.endpoint, "/", name_, "/resolve/", cache_.commit().value_or("main"), "/",
             QUrl::toPercentEncoding(QString::fromStdString(name), "/").toStdString());
}

}  // namespace overpaint::hub
