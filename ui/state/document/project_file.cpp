#include "state/document/project_file.h"

#include <QFile>
#include <set>

#include "base/errors.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "state/files/layers_json.h"
#include "state/files/zip_archive.h"
#include "state/text.h"

namespace overpaint {
namespace {

constexpr const char* kIndex = "project.json";

/// An autosave keeps its pictures in this folder beside it, each named by its hash. So only those
/// that have changed are written.
constexpr const char* kPartsFolder = "autosave-parts";

class ProjectWriter {
 public:
  ProjectWriter(const fs::path& path, Purpose purpose)
      : zip(path), purpose_(purpose), folder_(path.parent_path() / kPartsFolder) {}

  std::string add(const std::string& name, const Blob& bytes) {
    return purpose_ == Purpose::Project ? zip.add(name, bytes)
                                        : add_part(sha256_text(*bytes), [&] { return bytes; });
  }

  std::string add_part(const std::string& hash, const std::function<Blob()>& encode) {
    if (purpose_ == Purpose::Project)
      return zip.has("layers/" + hash) ? "layers/" + hash : zip.add("layers/" + hash, encode());
    if (parts.insert(hash).second && !fs::exists(folder_ / hash)) {
      make_folder(folder_);
      write_file(folder_ / hash, *encode());
    }
    return hash;
  }

  ZipWriter zip;
  /// The names of the files that are kept outside the zip.
  std::set<std::string> parts;

 private:
  Purpose purpose_;
  fs::path folder_;
};

std::vector<Config> items_if_any(const Config& list) {
  return list.is_set() ? list.items() : std::vector<Config>();
}

class ProjectReader {
 public:
  explicit ProjectReader(const fs::path& path)
      : zip_(path, "project", "is not an Overpaint project"),
        folder_(path.parent_path() / kPartsFolder),
        index(Config::parse(*zip_.read(kIndex), str(path))) {
    index.require_version(kProjectVersion);
    for (const Config& name : items_if_any(index["parts"]))
      parts.insert(fs::path(name.text()).filename());
  }

  Blob read(const std::string& name) const {
    return parts.contains(name) ? make_blob(read_file(folder_ / name, kLargestZipEntry))
                                : zip_.read(name);
  }

 private:
  ZipReader zip_;
  fs::path folder_;

 public:
  const Config index;
  std::set<std::string> parts;
};

std::string add_result_file(const fs::path& file, ProjectWriter& archive) {
  return archive.zip.add(
      str("results/", sha256_text(file.string()).substr(0, 12), file.extension().string()), file);
}

Json record_of(const GalleryEntry& entry, ProjectWriter& archive, Purpose purpose) {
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

GalleryEntry result_of(const Config& record, const ProjectReader& archive,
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
    return 3;
  return !project.references.empty() || used.contains("reference") ? 2 : 1;
}

/// A picture that a control lacks is listed as null.
void add_controls(ControlSettings controls, Json& index, ProjectWriter& archive) {
  const Json records = settings_to_json(controls_alone(controls));
  if (records.empty()) return;
  index["controls"] = records;
  Json& names = index["control_pictures"] = Json::array();
  for (const PictureFile* picture : control_pictures(controls))
    names.push_back(picture->bytes
                        ? Json(archive.add(str("controls/", names.size() + 1), picture->bytes))
                        : Json());
}

ControlSettings read_controls(const Config& index, const ProjectReader& archive) {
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
  ProjectWriter archive(path, purpose);
  const Artwork& artwork = project.artwork;
  const bool has_layers = purpose == Purpose::Autosave || !artwork.is_flat();
  Json index = {{"version", has_layers ? kProjectVersion : version_for(project)},
                {"name", artwork.name.toStdString()},
                {"settings", project.settings},
                {"results", Json::array()}};
  if (has_layers && !artwork.is_empty())
    index["canvas"] = canvas_to_json(artwork, std::bind_front(&ProjectWriter::add_part, &archive));
  const Request pictures = has_layers ? Request() : artwork.attached_to({});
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
    index["unsaved_strokes"] = artwork.has_unsaved_strokes;
    index["parts"] = archive.parts;
  }
  archive.zip.add(kIndex, make_blob(json_text(index)));
  archive.zip.commit();
}

void remove_unused_parts(const fs::path& folder) try {
  std::set<std::string> used;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == kProjectSuffix.toStdString()) used.merge(ProjectReader(file).parts);
  }
  for (const fs::path& part : fs::directory_iterator(folder / kPartsFolder)) {
    if (!used.contains(part.filename())) fs::remove(part);
  }
} catch (const std::exception&) {
  return;  // A project that cannot be read may need any of the parts.
}

Project read_project(const fs::path& path, const fs::path& gallery_folder, Purpose purpose) {
  const ProjectReader archive(path);
  const Config& index = archive.index;
  if (!index["settings"].is_object()) index["settings"].reject("must be an object");
  const auto picture = [&](const char* key) -> std::optional<PictureFile> {
    if (!index[key].is_set()) return std::nullopt;
    return PictureFile{index["name"].text(key), archive.read(index[key].text())};
  };
  Project project{{}, parse_json(index["settings"].spelling(), str(path))};
  if (const auto file = picture("picture")) project.artwork = Artwork::read(*file, picture("mask"));
  if (index["canvas"].is_set()) {
    project.artwork =
        canvas_from_json(index["canvas"], std::bind_front(&ProjectReader::read, &archive));
    project.artwork.name = text_of(index["name"].text(""));
  }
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
  project.artwork.has_unsaved_strokes = index["unsaved_strokes"].flag(!project.artwork.is_empty());
  return project;
}

}  // namespace overpaint
