#include "models/hub/repository.h"

#include "base/errors.h"
#include "base/job_lock.h"
#include "models/hub/download.h"

namespace overpaint::hub {
namespace {

std::string commit_in(const Response& response) {
  return response.headers["x-repo-commit"].toLower().toStdString();
}

std::string digest_in(const Response& response) {
  QByteArray tag = response.headers.value("x-linked-etag", response.headers["etag"]);
  return tag.replace("W/", "").replace('"', "").toLower().toStdString();
}

std::optional<int64_t> size_in(const Response& response) {
  // A redirect's Content-Length is not the file's, and some proxies answer every HEAD with 0.
  const QByteArray length = response.is_redirect() ? "" : response.headers["content-length"];
  const int64_t size = response.headers.value("x-linked-size", length).toLongLong();
  return size > 0 ? std::optional(size) : std::nullopt;
}

std::unique_ptr<JobLock> wait_for_lock(const fs::path& path, const std::string& name,
                                       Observer& observer) {
  for (bool has_notified = false;; has_notified = true) {
    if (auto lock = JobLock::try_lock(path)) return lock;
    if (!has_notified)
      observer.notice(str("Waiting for another program that is downloading ", name, "."));
    throw_if_cancelled(observer.stop());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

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
    if (environment_.offline || hub_error_ || cache_.is_known_absent(name)) continue;
    if (auto path = fetch(name)) return path;
  }
  return std::nullopt;
}

bool Repository::update(const std::function<void()>& check) {
  if (environment_.offline)
    throw InputError("The model ", name_, " cannot be updated, since HF_HUB_OFFLINE is set.");
  if (!cache_.commit()) {
    check();
    return true;
  }
  const std::vector<std::string> cached = cache_.files();
  const std::string newest = newest_commit(cached);
  if (newest == cache_.commit()) {
    check();
    return false;
  }
  before_update_ = cache_;
  cache_.use_commit(newest);
  check();
  for (const std::string& name : cached) {
    if (!find({name}) && !hub_error_)
      observer_.notice(str("The newest version of ", name_, " no longer has ", name, "."));
  }
  if (hub_error_) std::rethrow_exception(hub_error_);
  cache_.pin();
  before_update_.reset();
  return true;
}

void Repository::report_missing(const std::string& name) const {
  if (hub_error_) std::rethrow_exception(hub_error_);
  if (environment_.offline) {
    throw InputError("The cache has no ", name, " of ", name_, ", and HF_HUB_OFFLINE is set.");
  }
  if (cache_.commit())
    throw InputError("The hub's model ", name_, " has no ", name, ".", update_advice());
  throw InputError("There is no folder named ", name_, ", and no model of that name with a ", name,
                   " on the hub.");
}

std::optional<fs::path> Repository::fetch(const std::string& name) {
  const Response response = head_with_retries(name, cache_.commit().value_or("main"));
  try {
    throw_if_refused(response);
  } catch (const Error&) {
    hub_error_ = std::current_exception();
    return std::nullopt;
  }
  if (response.status == 404) {
    cache_.mark_absent(name);
    return std::nullopt;
  }

  const std::string commit = commit_in(response);
  const std::string digest = digest_in(response);
  if (!is_digest(commit) || !is_digest(digest)) {
    throw Error("The server at ", environment_.endpoint, " gave no commit and hash for ", name,
                ", so it is probably not a model hub.");
  }
  if (!cache_.commit()) {
    cache_.use_commit(commit);
    cache_.pin();
  }
  if (commit != cache_.commit()) {
    throw Error("The server at ", environment_.endpoint, " has ", name,
                " only from another version of ", name_, " than the cache's.", update_advice());
  }
  store({name, QUrl(url(name, commit).c_str()), digest, size_in(response)});
  return cache_.find(name);
}

void Repository::store(const RemoteFile& file) {
  const auto lock = wait_for_lock(cache_.lock(file.digest), file.name, observer_);
  if (cache_.find(file.name)) return;
  const fs::path blob = cache_.blob(file.digest);
  const bool is_new = !fs::exists(blob);
  // A cache without symbolic links has no blobs, so an unchanged file is recognised by its hash.
  const auto old = is_new && before_update_ ? before_update_->find(file.name) : std::nullopt;
  if (old && !fs::is_symlink(*old) && has_digest(*old, file.digest, observer_.stop()))
    return cache_.place(file.name, *old, false);
  if (is_new) download(*http_, file, blob, observer_);
  if (!environment_.uses_symlinks || !cache_.link(file.name, file.digest))
    cache_.place(file.name, blob, is_new);
}

std::string Repository::newest_commit(std::vector<std::string> names) {
  // The hub names the commit even for a file that it lacks, but a mirror may not.
  names.insert(names.begin(), "model_index.json");
  for (const std::string& name : names) {
    const Response response = head_with_retries(name, "main");
    throw_if_refused(response);
    if (is_digest(commit_in(response))) return commit_in(response);
  }
  throw Error("The server at ", environment_.endpoint, " names no commit for ", name_, ".");
}

std::string Repository::update_advice() const {
  if (before_update_) return " The cached version stays in use.";
  return str(" To move to its newest version, run overpaint models pull --update ", name_, ".");
}

Response Repository::head_with_retries(const std::string& name, const std::string& revision) {
  if (!http_) {
    http_ = std::make_unique<Http>(QUrl(environment_.endpoint.c_str()), environment_.token.c_str(),
                                   observer_);
  }
  for (int attempt = 0;; ++attempt) {
    Response response = http_->head(QUrl(url(name, revision).c_str()));
    if (!response.is_transient() || attempt == 4) return response;
    http_->back_off(response, attempt);
  }
}

/// A file that is missing is no refusal.
void Repository::throw_if_refused(const Response& response) const {
  const QByteArray code = response.headers["x-error-code"];
  if (response.status == 0) {
    throw Error("The hub at ", environment_.endpoint, " cannot be reached for ", name_, ": ",
                response.failure, ".");
  }
  if (code == "GatedRepo") {
    const std::string reason = response.headers["x-error-message"].left(300).toStdString();
    throw InputError("The model ", name_, " is gated",
                     reason.empty() ? "" : " (\"" + reason + "\")", ": accept its terms at ",
                     environment_.endpoint, "/", name_, " and set HF_TOKEN to your access token.");
  }
  if (code == "RepoNotFound" || response.status == 401) {
    throw InputError(
        "There is no folder named ", name_,
        ", and the hub has no such model, or it is private and needs a valid HF_TOKEN.");
  }
  if (code == "RevisionNotFound" && cache_.commit())
    throw Error("The hub no longer has the cached version of ", name_, ".", update_advice());
  if (response.status == 429) {
    throw Error("The hub has had too many requests (HTTP 429) to serve ", name_,
                ": try again later. With HF_TOKEN set, it allows more.");
  }
  if (response.status < 400 || (response.status == 404 && code != "RevisionNotFound")) return;
  throw Error("The hub refused to serve ", name_, " (HTTP ", response.status,
              "), so try again later or from another network, or use a copy in a folder.");
}

std::string Repository::url(const std::string& name, const std::string& revision) const {
  return str(environment_.endpoint, "/", name_, "/resolve/", revision, "/",
             QUrl::toPercentEncoding(QString::fromStdString(name), "/").toStdString());
}

}  // namespace overpaint::hub
