#include "weights/safetensors.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {
namespace {

constexpr int64_t kLengthBytes = 8;

struct Entry {
  std::string name;
  at::ScalarType type;
  std::vector<int64_t> shape;
  int64_t begin = 0;
  int64_t end = 0;
};

[[noreturn]] void damaged(const fs::path& path, const std::string& reason) {
  throw InputError("The file ", path, " is not a valid safetensors file: ", reason, ".");
}

[[noreturn]] void cut_off(const ReadOnlyFile& file, int64_t expected) {
  throw InputError("The file ", file.path(), " has ", file.size(), " bytes but should have ",
                   expected, " or more, so its download probably did not finish.");
}

std::string read_header(const ReadOnlyFile& file) {
  std::string opening(std::min<int64_t>(file.size(), 64), '\0');
  file.read(0, opening.data(), std::ssize(opening));
  if (opening.starts_with("version https://git-lfs")) {
    throw InputError("The file ", file.path(), " is a Git LFS pointer of ", file.size(),
                     " bytes, not the weights: fetch them with git lfs pull.");
  }
  if (file.size() < kLengthBytes) cut_off(file, kLengthBytes);
  int64_t length = 0;
  file.read(0, &length, kLengthBytes);
  if (length < 0 || length > kMaxSafetensorsHeaderBytes) {
    damaged(file.path(), "it has no header within the limit of 100 MB");
  }
  if (kLengthBytes + length > file.size()) cut_off(file, kLengthBytes + length);
  std::string header(length, '\0');
  file.read(kLengthBytes, header.data(), length);
  return header;
}

Entry read_entry(const fs::path& path, const std::string& name, const Json& fields) try {
  static const std::map<std::string, at::ScalarType> types = {{"F64", at::kDouble},
                                                              {"F32", at::kFloat},
                                                              {"F16", at::kHalf},
                                                              {"BF16", at::kBFloat16},
                                                              {"I64", at::kLong},
                                                              {"I32", at::kInt},
                                                              {"I16", at::kShort},
                                                              {"I8", at::kChar},
                                                              {"U8", at::kByte},
                                                              {"BOOL", at::kBool},
                                                              {"F8_E5M2", at::kFloat8_e5m2},
                                                              {"F8_E4M3", at::kFloat8_e4m3fn}};
  const auto type = types.find(fields.at("dtype"));
  if (type == types.end()) {
    damaged(path, str(name, " has the unknown type ", json_text(fields.at("dtype"))));
  }
  const auto whole_numbers = [&](const Json& list) {
    if (!std::ranges::all_of(list, &Json::is_number_unsigned)) {
      damaged(path, name + " has a size that is not a whole number");
    }
    return list.get<std::vector<int64_t>>();
  };
  const std::vector<int64_t> offsets = whole_numbers(fields.at("data_offsets"));
  if (offsets.size() != 2) damaged(path, name + " does not have two offsets");
  Entry entry{name, type->second, whole_numbers(fields.at("shape")), offsets[0], offsets[1]};

  constexpr int64_t kMaxBytes = 1024 * kGibibyte;
  auto bytes = static_cast<int64_t>(c10::elementSize(entry.type));
  for (const int64_t size : entry.shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes))
      damaged(path, name + " is too large");
  }
  if (entry.begin < 0 || entry.end < 0 || entry.end > kMaxBytes ||
      entry.end - entry.begin != bytes) {
    damaged(path, "the offsets of " + name + " do not fit its shape");
  }
  return entry;
} catch (const Json::exception&) {
  damaged(path, name + " lacks a proper dtype, shape or data_offsets");
}

}  // namespace

WeightSource open_safetensors(const fs::path& path) {
  const auto file = std::make_shared<const ReadOnlyFile>(path);
  const std::string header_text = read_header(*file);
  const Json header = parse_json(header_text, str("the header of ", path));
  if (!header.is_object()) damaged(path, "its header is not an object");

  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != "__metadata__") entries.push_back(read_entry(path, name, fields));
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::pair(e.begin, e.end); });

  const int64_t data_start = kLengthBytes + std::ssize(header_text);
  WeightSource source{str(path), {}};
  int64_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) damaged(path, "there is a gap or an overlap before " + entry.name);
    end = entry.end;
    source.tensors[entry.name] = {entry.shape, [file, entry, data_start] {
                                    const at::Tensor stored = at::empty(entry.shape, entry.type);
                                    file->read(data_start + entry.begin, stored.data_ptr(),
                                               entry.end - entry.begin);
                                    return stored.to(at::kFloat);
                                  }};
  }
  if (data_start + end > file->size()) cut_off(*file, data_start + end);
  return source;
}

void save_safetensors(const fs::path& path, const std::map<std::string, at::Tensor>& tensors) {
  Json header = Json::object();
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor plain = tensor.to(at::kCPU, at::kFloat).contiguous();
    header[name] = {{"dtype", "F32"},
                    {"shape", plain.sizes().vec()},
                    {"data_offsets", {data.size(), data.size() + plain.nbytes()}}};
    data.append(static_cast<const char*>(plain.const_data_ptr()), plain.nbytes());
  }
  std::string text = json_text(header);
  const int64_t length = round_up(std::ssize(text), kLengthBytes);
  text.resize(length, ' ');
  write_file(path, std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + text + data);
}

}  // namespace overpaint
