#include <c10/core/ScalarType.h>

#include "base/errors.h"
#include "base/system.h"
#include "weights/element_types.h"
#include "weights/pickled_tensors.h"
#include "weights/torch_file.h"

namespace overpaint {
namespace {

/// Each storage starts with its number of elements, as a 64-bit integer.
constexpr int64_t kCountBytes = 8;

struct LegacyStorage {
  int64_t elements = 0;
  int64_t element_bytes = 0;
  /// The file offset of the storage's element count.
  int64_t position = 0;

  int64_t bytes() const { return elements * element_bytes; }
};

struct LegacyHeader {
  PickleContents contents;
  std::map<std::string, LegacyStorage> storages;
  /// The file offset at which the last storage ends.
  int64_t end = 0;
};

[[noreturn]] void throw_damaged_legacy(const std::string& origin, const std::string& reason) {
  throw InputError("The file ", origin, " is damaged: ", reason, ".");
}

/// Returns a storage type's element size. Unsupported types need one too, in order to be skipped.
int64_t element_bytes_of(const std::string& type, const std::string& origin) {
  static const std::map<std::string, int64_t> others{
      {"UntypedStorage", 1}, {"QInt8Storage", 1},        {"QUInt8Storage", 1},
      {"QInt32Storage", 4},  {"ComplexFloatStorage", 8}, {"ComplexDoubleStorage", 16}};
  if (const ElementType* known = find_element_type(type)) {
    return static_cast<int64_t>(c10::elementSize(known->type));
  }
  if (!others.contains(type)) throw_damaged_legacy(origin, "it has a storage of an unknown type");
  return others.at(type);
}

/// Throws pickle::Truncated if `bytes` end before the last pickle does.
LegacyHeader parse_legacy_header(std::string_view bytes, const std::string& origin) {
  LegacyHeader header;
  const auto next_pickle = [&] {
    pickle::Document document = pickle::read(bytes.substr(header.end), origin);
    header.end += document.size;
    return document;
  };
  // Skip the pickles of the magic number, the format's version and the system information.
  for (int skipped = 0; skipped < 3; ++skipped) next_pickle();
  const pickle::Document saved = next_pickle();
  const pickle::Document keys = next_pickle();

  header.contents = find_pickled_tensors(saved, origin);
  const std::map<std::string, PickledStorage> listed = find_pickled_storages(saved, origin);
  for (const pickle::Object* key : keys.root->items) {
    const auto found = listed.find(std::string(key->text));
    if (found == listed.end() || header.storages.contains(found->first)) {
      throw_damaged_legacy(origin, "its list of storages is wrong");
    }
    const LegacyStorage storage{found->second.elements,
                                element_bytes_of(found->second.type, origin), header.end};
    header.storages[found->first] = storage;
    header.end += kCountBytes + storage.bytes();
  }
  return header;
}

/// The file does not record the pickles' length, so ever more of it is read until they parse.
LegacyHeader read_legacy_header(const ReadOnlyFile& file, const std::string& origin) {
  for (int64_t wanted = 100'000;; wanted *= 10) {
    try {
      return parse_legacy_header(file.head(wanted), origin);
    } catch (const pickle::Truncated&) {
      if (wanted >= file.size()) {
        throw InputError("The file ", origin, " ends within its list of tensors, so its download ",
                         "probably did not finish.");
      }
      if (wanted >= pickle::kMaxBytes)
        throw_damaged_legacy(origin, "its pickle is over the limit of 100 MB");
    }
  }
}

}  // namespace

bool is_torch_legacy(std::string_view head) {
  // The magic number follows the pickle protocol's number and, from protocol 4 on, a frame length.
  constexpr std::string_view kMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  return head.starts_with('\x80') && contains(head.substr(0, 11 + kMagic.size()), kMagic);
}

WeightSource open_torch_legacy(const fs::path& path) {
  WeightSource source = WeightSource::of_file(path);
  const auto file = std::make_shared<const ReadOnlyFile>(path);
  LegacyHeader header = read_legacy_header(*file, source.origin);
  if (header.end > file->size()) {
    throw InputError("The file ", path, " has ", file->size(), " bytes but should have ",
                     header.end, ", so its download probably did not finish.");
  }
  const auto open_storage = [&](const std::string& key) -> StorageBytes {
    if (!header.storages.contains(key)) throw_damaged_legacy(source.origin, "a storage is missing");
    const LegacyStorage storage = header.storages.at(key);
    const auto read = [file, storage](int64_t offset, void* destination, int64_t bytes) {
      int64_t elements = 0;
      file->read(storage.position, &elements, kCountBytes);
      if (elements != storage.elements) {
        throw_damaged_legacy(str(file->path()), "a storage is not where its list says");
      }
      file->read(storage.position + kCountBytes + offset, destination, bytes);
    };
    return {storage.bytes(), read};
  };
  add_pickled_tensors(source, std::move(header.contents), open_storage);
  return source;
}

}  // namespace overpaint
