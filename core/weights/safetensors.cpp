#include "weights/safetensors.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"
#include "weights/element_types.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

constexpr int64_t kLengthBytes = 8;
constexpr int64_t kMaxSafetensorsHeaderBytes = 100'000'000;

struct Entry {
  std::string name;
  const ElementType* type;
  std::vector<int64_t> shape;
  int64_t begin = 0;
  int64_t end = 0;
};

[[noreturn]] void throw_damaged(const fs::path& path, const std::string& reason) {
  throw InputError("The file ", path, " is not a valid safetensors file: ", reason, ".");
}

std::string read_header(const ReadOnlyFile& file) {
  if (file.size() < kLengthBytes) throw_truncated(file, kLengthBytes);
  int64_t length = 0;
  file.read(0, &length, kLengthBytes);
  if (length < 0 || length > kMaxSafetensorsHeaderBytes) {
    throw_damaged(file.path(), "it has no header within the limit of 100 MB");
  }
  if (kLengthBytes + length > file.size()) throw_truncated(file, kLengthBytes + length);
  std::string header(length, '\0');
  file.read(kLengthBytes, header.data(), length);
  return header;
}

Entry read_entry(const fs::path& path, const std::string& name, const Json& fields) try {
  const ElementType* type = find_element_type(fields.at("dtype").get<std::string>());
  if (!type) {
    throw_damaged(path, str(name, " has the unknown type ", json_text(fields.at("dtype"))));
  }
  const auto whole_numbers = [&](const Json& list) {
    if (!std::ranges::all_of(list, &Json::is_number_unsigned)) {
      throw_damaged(path, name + " has a size that is not a whole number");
    }
    return list.get<std::vector<int64_t>>();
  };
  const std::vector<int64_t> offsets = whole_numbers(fields.at("data_offsets"));
  if (offsets.size() != 2) throw_damaged(path, name + " does not have two offsets");
  Entry entry{name, type, whole_numbers(fields.at("shape")), offsets[0], offsets[1]};

  constexpr int64_t kMaxBytes = 1024 * kGibibyte;
  auto bytes = static_cast<int64_t>(c10::elementSize(type->type));
  for (const int64_t size : entry.shape) {
    // An empty tensor's other sizes are bounded too, since they are multiplied elsewhere.
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      throw_damaged(path, name + " is too large");
  }
  if (std::ranges::count(entry.shape, 0) > 0) bytes = 0;
  if (entry.begin < 0 || entry.end < 0 || entry.end > kMaxBytes ||
      entry.end - entry.begin != bytes) {
    throw_damaged(path, "the offsets of " + name + " do not fit its shape");
  }
  return entry;
} catch (const Json::exception&) {
  throw_damaged(path, name + " lacks a proper dtype, shape or data_offsets");
}

TensorReader reader_of(const std::shared_ptr<const ReadOnlyFile>& file, int64_t data_start,
                       const Entry& entry) {
  const auto read_at = [file, start = data_start + entry.begin, type = entry.type->type](
                           int64_t offset, const Sizes& shape) {
    const at::Tensor stored = at::empty(shape, type);
    file->read(start + offset, stored.data_ptr(), static_cast<int64_t>(stored.nbytes()));
    return stored.to(at::kFloat);
  };
  TensorReader reader = [read_at, shape = entry.shape] { return read_at(0, shape); };
  if (entry.shape.empty() || entry.shape[0] == 0) return reader;
  reader.mapped = mapping_of(file, data_start + entry.begin, entry.end - entry.begin);
  reader.rows = [read_at, whole = entry.shape,
                 row_bytes = (entry.end - entry.begin) / entry.shape[0]](int64_t first,
                                                                         int64_t count) {
    Sizes shape = whole;
    shape[0] = count;
    return read_at(first * row_bytes, shape);
  };
  return reader;
}

/// Safetensors has no quantised blocks, so those are saved as they are decoded.
const ElementType& saved_type(const StoredTensor& tensor) {
  const ElementType* own = find_element_type(tensor.type);
  return own ? *own : *find_element_type("F32");
}

}  // namespace

WeightSource open_safetensors(const fs::path& path) {
  WeightSource source = WeightSource::of_file(path);
  const auto file = std::make_shared<const ReadOnlyFile>(path);
  const std::string header_text = read_header(*file);
  const Json header = parse_json(header_text, str("the header of ", path));
  if (!header.is_object()) throw_damaged(path, "its header is not an object");

  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != "__metadata__") {
      entries.push_back(read_entry(path, name, fields));
      continue;
    }
    for (const auto& [key, text] : fields.items()) {
      if (text.is_string()) source.metadata[key] = text;
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::pair(e.begin, e.end); });

  const int64_t data_start = kLengthBytes + std::ssize(header_text);
  int64_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end)
      throw_damaged(path, "there is a gap or an overlap before " + entry.name);
    end = entry.end;
    source.add(entry.name, {entry.shape, reader_of(file, data_start, entry),
                            std::string(entry.type->safetensors_name)});
  }
  if (data_start + end > file->size()) throw_truncated(*file, data_start + end);
  if (data_start + end < file->size()) {
    source.warnings.push_back(str("The file ", path, " has ",
                                  counted(file->size() - data_start - end, "byte"),
                                  " after its last tensor, which are ignored."));
  }
  return source;
}

void write_safetensors(const ByteSink& write, const std::map<std::string, StoredTensor>& tensors) {
  Json header = {{"__metadata__", {{"format", "pt"}}}};
  size_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t begin = end;
    end += tensor.elements() * c10::elementSize(saved_type(tensor).type);
    header[name] = {{"dtype", saved_type(tensor).safetensors_name},
                    {"shape", tensor.shape},
                    {"data_offsets", {begin, end}}};
  }
  std::string text = json_text(header);
  const int64_t length = round_up(std::ssize(text), kLengthBytes);
  text.resize(length, ' ');
  write({reinterpret_cast<const char*>(&length), kLengthBytes});
  write(text);
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor values = tensor.read().to(saved_type(tensor).type).contiguous();
    write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
  }
}

void save_safetensors(const fs::path& path, const std::map<std::string, StoredTensor>& tensors) {
  write_file(path, [&](const ByteSink& write) { write_safetensors(write, tensors); });
}

void save_safetensors(const fs::path& path, const std::map<std::string, at::Tensor>& tensors) {
  std::map<std::string, StoredTensor> listed;
  for (const auto& [name, tensor] : tensors) {
    listed[name] = {tensor.sizes().vec(), [values = tensor] { return values.cpu(); }};
  }
  save_safetensors(path, listed);
}

}  // namespace overpaint
