#include "state/document/project_file.h"

#include <zip.h>

#include <QFile>
#include <QScopeGuard>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "state/text.h"

namespace overpaint {
namespace {

constexpr const char* kIndex = "project.json";

class Archive {
 public:
  Archive(const fs::path& path, int flags)
      : path_(path), zip_(zip_open(path.c_str(), flags, nullptr), zip_discard) {}

  bool is_open() const { return zip_ != nullptr; }

  Blob read(const std::string& name) const {
    zip_stat_t entry;
    if (zip_stat(zip_.get(), name.c_str(), 0, &entry) != 0) damaged(name + " is missing");
    if (entry.size > kGibibyte) damaged(name + " is over the limit of 1 GiB");
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
    // The checksum is compared only when a read reaches beyond the end.
    std::string bytes(entry.size + 1, '\0');
    char beyond = 0;
    if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) + 1 != std::ssize(bytes) ||
        zip_fread(file.get(), &beyond, 1) != 0) {
      damaged(name + " cannot be read");
    }
    bytes.pop_back();
    return make_blob(std::move(bytes));
  }

  std::string add(const std::string& name, const Blob& bytes) {
    buffers_.push_back(bytes);
    return add(name, zip_source_buffer(zip_.get(), bytes->data(), bytes->size(), 0));
  }

  std::string add(const std::string& name, const fs::path& file) {
    return add(name, zip_source_file(zip_.get(), file.c_str(), 0, -1));
  }

  void close() {
    if (zip_close(zip_.get()) != 0) fail();
    std::ignore = zip_.release();
  }

 private:
  std::string add(const std::string& name, zip_source_t* source) {
    const zip_int64_t index =
        source ? zip_file_add(zip_.get(), name.c_str(), source, ZIP_FL_OVERWRITE) : -1;
    if (index < 0) fail();
    zip_set_file_compression(zip_.get(), index, ZIP_CM_STORE, 0);
    return name;
  }

  [[noreturn]] void damaged(const std::string& how) const {
    throw InputError("The project ", path_, " is damaged: ", how, ".");
  }
  [[noreturn]] void fail() const {
    throw Error("Cannot write ", path_, ": ", zip_strerror(zip_.get()), ".");
  }

  fs::path path_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_;
  std::vector<Blob> buffers_;
};

std::vector<Config> items_if_any(const Config& list) {
  return list.is_set() ? list.items() : std::vector<Config>();
}

std::string add_result_file(const fs::path& file, Archive& archive) {
  return archive.add(
      str("results/", sha256_text(file.string()).substr(0, 12), file.extension().string()), file);
}

Json record_of(const GalleryEntry& entry, Archive& archive, Purpose purpose) {
  Json record = {{"key", entry.key},
                 {"settings", entry.settings},
                 {"created", entry.created.toMSecsSinceEpoch()},
                 {"starred", entry.starred}};
  if (entry.automatic) record["automatic"] = *entry.automatic;
  for (const auto& [part, file] :
       {std::pair("picture", entry.file), {"input", entry.input}, {"mask", entry.mask}}) {
    if (purpose == Purpose::Project && fs::exists(file))
      record[part] = add_result_file(file, archive);
  }
  for (const fs::path& file : entry.references) {
    if (purpose == Purpose::Project && has_all_references(entry))
      record["references"].push_back(add_result_file(file, archive));
  }
  return record;
}

GalleryEntry result_of(const Config& record, const Archive& archive,
                       const fs::path& gallery_folder) {
  if (!record["picture"].is_set()) return {.key = record["key"].text()};
  const Json settings = parse_json(record["settings"].spelling(), "a result");
  GeneratedPicture result{archive.read(record["picture"].text()), settings_from_json(settings)};
  if (record["automatic"].is_set()) {
    result.automatic.emplace();
    for (const Config& name : record["automatic"].items()) result.automatic->push_back(name.text());
  }
  if (record["input"].is_set())
    result.request.image = {"input", archive.read(record["input"].text())};
  if (record["mask"].is_set()) result.request.mask = {"mask", archive.read(record["mask"].text())};
  std::vector<Blob> references;
  for (const Config& entry : items_if_any(record["references"]))
    references.push_back(archive.read(entry.text()));
  restore_references(result.request, settings, references);
  GalleryEntry entry = write_to_gallery(
      result, gallery_folder, QDateTime::fromMSecsSinceEpoch(qRound64(record["created"].number())));
  entry.starred = record["starred"].flag(false);
  return entry;
}

int version_for(const Project& project) {
  Json used = settings_to_json(controls_alone(project.controls));
  for (const GalleryEntry& entry : project.results) used.update(entry.settings);
  if (std::ranges::any_of(kControlLists,
                          [&](const ControlList& list) { return used.contains(list.name); }))
    return kProjectVersion;
  return !project.references.empty() || used.contains("reference") ? 2 : 1;
}

/// A picture that a control lacks is listed as null.
void add_controls(ControlSettings controls, Json& index, Archive& archive) {
  const Json records = settings_to_json(controls_alone(controls));
  if (records.empty()) return;
  index["controls"] = records;
  Json& names = index["control_pictures"] = Json::array();
  for (const PictureFile* picture : control_pictures(controls))
    names.push_back(picture->bytes
                        ? Json(archive.add(str("controls/", names.size() + 1), picture->bytes))
                        : Json());
}

ControlSettings read_controls(const Config& index, const Archive& archive) {
  if (!index["controls"].is_set()) return {};
  ControlSettings controls =
      controls_from_json(parse_json(index["controls"].spelling(), "the controls"));
  const std::vector<PictureFile*> pictures = control_pictures(controls);
  const std::vector<Config> names = index["control_pictures"].items();
  if (names.size() != pictures.size())
    index["control_pictures"].reject("must list each picture of the controls");
  for (size_t at = 0; at < names.size(); ++at) {
    if (names[at].is_set()) pictures[at]->bytes = archive.read(names[at].text());
  }
  return controls;
}

}  // namespace

void write_project(const fs::path& path, const Project& project, Purpose purpose) {
  check_writable(path);
  // Saving through a link must change the file that it points to.
  const fs::path target = fs::weakly_canonical(path);
  const fs::path partial = target.string() + ".partial";
  const auto remove_partial = qScopeGuard([&] { QFile::remove(partial); });
  Archive archive(partial, ZIP_CREATE | ZIP_TRUNCATE);
  if (!archive.is_open()) throw Error("Cannot write ", partial, ".");
  Json index = {{"version", version_for(project)},
                {"name", project.artwork.name.toStdString()},
                {"settings", project.settings},
                {"results", Json::array()}};
  const Request pictures = project.artwork.attached_to({});
  if (pictures.image) index["picture"] = archive.add("picture", pictures.image->bytes);
  if (pictures.mask) index["mask"] = archive.add("mask.png", pictures.mask->bytes);
  for (size_t number = 0; const auto& [name, bytes] : project.references)
    index["references"].push_back(
        {{"name", name}, {"picture", archive.add(str("references/", ++number), bytes)}});
  add_controls(project.controls, index, archive);
  for (const GalleryEntry& entry : project.results)
    index["results"].push_back(record_of(entry, archive, purpose));
  if (purpose == Purpose::Autosave) {
    index["path"] = project.path.toStdString();
    index["modified"] = project.is_modified;
    index["unsaved_strokes"] = project.artwork.has_unsaved_strokes;
  }
  archive.add(kIndex, make_blob(json_text(index)));
  archive.close();
  move_into_place(partial, target);
}

Project read_project(const fs::path& path, const fs::path& gallery_folder, Purpose purpose) {
  const ReadOnlyFile readable(path);
  const Archive archive(path, ZIP_RDONLY);
  if (!archive.is_open())
    throw InputError("The file ", path, " is not an Overpaint project, or is cut off.");
  const Config index = Config::parse(*archive.read(kIndex), str(path));
  index.require_version(kProjectVersion);
  if (!index["settings"].is_object()) index["settings"].reject("must be an object");
  const auto picture = [&](const char* key) -> std::optional<PictureFile> {
    if (!index[key].is_set()) return std::nullopt;
    return PictureFile{index["name"].text(key), archive.read(index[key].text())};
  };
  Project project{{}, parse_json(index["settings"].spelling(), str(path))};
  if (const auto file = picture("picture")) project.artwork = Artwork::read(*file, picture("mask"));
  for (const Config& reference : items_if_any(index["references"]))
    project.references.push_back(
        {reference["name"].text(), archive.read(reference["picture"].text())});
  project.controls = read_controls(index, archive);
  for (const Config& record : index["results"].items())
    project.results.append(result_of(record, archive, gallery_folder));
  if (purpose == Purpose::Project) {
    project.path = text_of(fs::absolute(path).string());
    return project;
  }
  project.path = text_of(index["path"].text(""));
  // An autosave without this field counts as unsaved work.
  project.is_modified = index["modified"].flag(true) || !QFile::exists(project.path);
  project.artwork.has_unsaved_strokes =
      index["unsaved_strokes"].flag(!project.artwork.picture.is_null());
  return project;
}

}  // namespace overpaint
