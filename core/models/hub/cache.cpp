#include "models/hub/cache.h"

#include <QDir>
#include <QRegularExpression>

#include "base/system.h"

namespace overpaint::hub {
namespace {

QString first_set_variable(std::initializer_list<const char*> variables,
                           const QString& fallback = {}) {
  for (const char* variable : variables) {
    const QString value = qEnvironmentVariable(variable).trimmed();
    if (!value.isEmpty()) return QString::fromStdString(expand_home(value.toStdString()));
  }
  return fallback;
}

std::string first_line(const fs::path& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readLine(4096).trimmed().toStdString() : "";
}

bool is_switched_on(std::initializer_list<const char*> variables) {
  return QStringList{"1", "ON", "YES", "TRUE"}.contains(first_set_variable(variables).toUpper());
}

fs::path with_parents(fs::path path) {
  make_folder(path.parent_path());
  return path;
}

}  // namespace

Environment Environment::read() {
  const QString home = first_set_variable(
      {"HF_HOME"},
      first_set_variable({"XDG_CACHE_HOME"}, QDir::homePath() + "/.cache") + "/huggingface");
  const std::string saved_token =
      first_line(first_set_variable({"HF_TOKEN_PATH"}, home + "/token").toStdString());
  return {
      first_set_variable({"HF_ENDPOINT"}, kDefaultEndpoint)
          .remove(QRegularExpression("/+$"))
          .toStdString(),
      first_set_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home + "/hub").toStdString(),
      first_set_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}, saved_token.c_str()).toStdString(),
      is_switched_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}),
      !is_switched_on({"HF_HUB_DISABLE_SYMLINKS"})};
}

bool is_repository_name(const std::string& name) {
  static const QRegularExpression form(R"(\A(?!.*(--|\.\.))\w[\w.-]{0,95}/\w[\w.-]{0,95}\z)");
  return form.match(QString::fromStdString(name)).hasMatch();
}

bool is_digest(const std::string& text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string cached_commit(const std::string& name) {
  const std::string repository = name.substr(0, name.find('/', name.find('/') + 1));
  if (!is_repository_name(repository)) return "";
  return Cache(Environment::read().cache, repository).commit().value_or("");
}

std::vector<std::string> Cache::repositories(const fs::path& root) {
  std::vector<std::string> names;
  for (const QString& folder : QDir(root).entryList({"models--*"}, QDir::Dirs)) {
    const std::string name = folder.section("--", 1).replace("--", "/").toStdString();
    if (is_repository_name(name)) names.push_back(name);
  }
  return names;
}

Cache::Cache(const fs::path& root, const std::string& repository)
    : folder_(root /
              ("models--" + QString::fromStdString(repository).replace("/", "--").toStdString())) {
  if (std::string saved = first_line(folder_ / "refs/main"); is_digest(saved)) commit_ = saved;
}

void Cache::pin() const { write_file(with_parents(folder_ / "refs/main"), commit_.value()); }

std::vector<std::string> Cache::files() const {
  std::vector<std::string> names;
  const std::optional<fs::path> snapshot = find(".");
  if (!snapshot) return names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*snapshot)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(*snapshot));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<fs::path> Cache::find(const std::string& name) const {
  if (!commit_ || !fs::exists(in_commit("snapshots", name))) return std::nullopt;
  return in_commit("snapshots", name);
}

bool Cache::is_known_absent(const std::string& name) const {
  return commit_ && fs::exists(in_commit(".no_exist", name));
}

void Cache::mark_absent(const std::string& name) const {
  // Errors are ignored: a shared cache may be read-only, and the mark only saves a request.
  const fs::path mark = in_commit(".no_exist", name);
  if (commit_ && QDir().mkpath(mark.parent_path().c_str())) QFile(mark).open(QIODevice::WriteOnly);
}

fs::path Cache::blob(const std::string& digest) const {
  return with_parents(folder_ / "blobs" / digest);
}

fs::path Cache::lock(const std::string& digest) const {
  return with_parents(folder_.parent_path() / ".locks" / folder_.filename() / (digest + ".lock"));
}

bool Cache::link(const std::string& name, const std::string& digest) const {
  const fs::path entry = with_parents(in_commit("snapshots", name));
  std::error_code error;
  fs::remove(entry, error);  // There may be a dangling link whose blob was deleted.
  fs::create_symlink(blob(digest).lexically_relative(entry.parent_path()), entry, error);
  return !error;
}

void Cache::place(const std::string& name, const fs::path& file, bool may_move) const {
  const fs::path entry = with_parents(in_commit("snapshots", name));
  if (may_move) return move_into_place(file, entry);
  std::error_code ignored;
  fs::remove(entry, ignored);  // There may be a dangling link whose blob was deleted.
  const ReadOnlyFile source(file);
  write_file(entry, [&](const ByteSink& write) { source.read_blocks(0, write); });
}

fs::path Cache::in_commit(const char* area, const std::string& name) const {
  return (folder_ / area / commit_.value_or("") / name).lexically_normal();
}

}  // namespace overpaint::hub
