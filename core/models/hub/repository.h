#pragma once

#include <exception>
#include <memory>

#include "models/hub/cache.h"
#include "models/model_files.h"
#include "protocol/observer.h"

namespace overpaint::hub {

class Http;
struct RemoteFile;
struct Response;

/// A model on the Hugging Face hub. Files come from the cache if possible, and all from the same
/// commit, so a model that has been used once needs no network.
class Repository : public ModelFiles {
 public:
  Repository(std::string name, Environment environment, Observer& observer);
  ~Repository() override;

  std::optional<fs::path> find(const std::vector<std::string>& names) override;
  bool is_remote() const override { return true; }

  /// Moves to the hub's newest commit, and fetches its version of every cached file. `check` must
  /// fetch whatever else is needed, or throw. Until it returns, other runs use the old commit,
  /// whose files stay in the cache. Returns true if there was a newer commit.
  bool update(const std::function<void()>& check);

 protected:
  [[noreturn]] void report_missing(const std::string& name) const override;

 private:
  std::optional<fs::path> fetch(const std::string& name);
  void store(const RemoteFile& file);
  std::string newest_commit(std::vector<std::string> names);
  Response head_with_retries(const std::string& name, const std::string& revision);
  std::string update_advice() const;
  void throw_if_refused(const Response& response) const;
  std::string url(const std::string& name, const std::string& revision) const;

  std::string name_;
  Environment environment_;
  Observer& observer_;
  Cache cache_;
  /// During an update, the cache at the old commit.
  std::optional<Cache> before_update_;
  std::unique_ptr<Http> http_;
  /// Why the hub is unavailable. This is thrown only if the cache lacks a file that is needed.
  std::exception_ptr hub_error_;
};

}  // namespace overpaint::hub
