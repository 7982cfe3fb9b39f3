#include "server/model_list.h"

#include <QRegularExpression>

#include "media/parameters.h"
#include "server/fields.h"
#include "text/prompt.h"

namespace overpaint::server {
namespace {

bool is_called(const reply::LibraryEntry& entry, const std::string& name) {
  const fs::path file = lower_case(entry.source);
  const auto ends_path = [&](const fs::path& path) {
    return entry.source.starts_with('/') && path.string().ends_with("/" + name);
  };
  return lower_case(entry.name) == name || lower_case(entry.alias.value_or("")) == name ||
         ends_path(file) || ends_path(fs::path(file).replace_extension());
}

}  // namespace

void ModelList::set_defaults(Request defaults) {
  const std::scoped_lock lock(mutex_);
  defaults_ = std::move(defaults);
}

Request ModelList::defaults_for(const std::optional<std::string>& source) {
  const std::scoped_lock lock(mutex_);
  if (!source || source == defaults_.model) return defaults_;
  Request other = settings_of(Scope::Engine, defaults_);
  other.model = source;
  other.fast = defaults_.fast;
  return other;
}

std::string ModelList::default_name() { return known("checkpoint").front().name; }

std::vector<reply::LibraryEntry> ModelList::of_kind(const std::string& kind) {
  scan();
  return known(kind);
}

std::string ModelList::find(const std::string& kind, const std::string& name,
                            const std::string& field) {
  static const QRegularExpression hash(R"( ?\[[0-9a-f]{8,12}\]$)");
  std::string wanted = QString::fromStdString(lower_case(name)).remove(hash).toStdString();
  std::ranges::replace(wanted, '\\', '/');
  for (const bool is_second_try : {false, true}) {
    if (is_second_try) scan();
    const std::vector<reply::LibraryEntry> entries = known(kind);
    // Of two names that differ only in case, the one that was sent is meant.
    auto found = std::ranges::find(entries, name, &reply::LibraryEntry::name);
    if (found == entries.end())
      found = std::ranges::find_if(
          entries, [&](const auto& entry) { return !wanted.empty() && is_called(entry, wanted); });
    if (found != entries.end()) return found->source;
  }
  throw ApiError(kUnprocessable,
                 str("The field ", field, " names ", brief(name), ", and the library has no ", kind,
                     " of that name."),
                 field);
}

void ModelList::check_lora_tags(const std::string& prompt) {
  if (!contains(prompt, "<")) return;
  // CLIP's models and language models read comments differently, so both readings are checked.
  for (const auto parse : {parse_prompt, parse_lora_tags}) {
    for (const LoraChoice& lora : parse(prompt).loras) find("lora", lora.name, "prompt");
  }
}

std::vector<reply::LibraryEntry> ModelList::known(const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  std::vector<reply::LibraryEntry> entries;
  const auto add = [&](const std::string& source) {
    if (entries.empty() || entries.front().source != source)
      entries.push_back({.name = model_label(source), .source = source, .kind = kind});
  };
  if (kind == "checkpoint") {
    add(defaults_.model.value_or(kStarterModel));
    add(kStarterModel);
  }
  if (kind == "controlnet") add(kStarterControl);
  const size_t added = entries.size();
  for (const reply::LibraryEntry& entry : entries_) {
    if (entry.kind != kind || !entry.problem.empty()) continue;
    const bool is_default = added > 0 && entries.front().name == entry.name;
    if (!is_default) entries.push_back(entry);
  }
  return entries;
}

void ModelList::scan() {
  const std::scoped_lock one_at_a_time(scan_mutex_);
  Observer silent;
  reply::Library library = engine_.run(jobs::kLibrary, {}, silent);
  const std::scoped_lock lock(mutex_);
  entries_ = std::move(library.files);
}

}  // namespace overpaint::server
