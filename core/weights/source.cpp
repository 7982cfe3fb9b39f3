#include "weights/source.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include "base/bytes.h"
#include "base/errors.h"
#include "weights/element_types.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

at::Tensor seeded_tensor(const Weight& weight, uint64_t seed) {
  const at::Generator generator =
      at::detail::createCPUGenerator(seed + std::hash<std::string>()(weight.name));
  at::Tensor tensor = at::empty(weight.shape);
  if (tensor.dim() == 1) {
    const double centre = weight.name.ends_with("weight") ? 1 : 0;
    return tensor.uniform_(centre - 0.2, centre + 0.2, generator);
  }
  const double bound = std::sqrt(2.0 / static_cast<double>(tensor[0].numel()));
  return tensor.uniform_(-bound, bound, generator);
}

}  // namespace

int64_t StoredTensor::elements() const { return c10::multiply_integers(shape); }

at::Tensor TensorReader::operator()() const { return whole(); }

at::Tensor StoredTensor::read_as_stored() const {
  // Mapping a small tensor costs more than copying it.
  constexpr int64_t kFewElements = 1 << 16;
  if (!read.mapped || elements() < kFewElements ||
      (type != "F16" && type != "BF16" && type != "F32"))
    return read();
  const at::ScalarType stored = find_element_type(type)->type;
  const at::Tensor bytes = read.mapped();
  const size_t size = c10::elementSize(stored);
  const bool is_aligned = reinterpret_cast<uintptr_t>(bytes.const_data_ptr()) % size == 0;
  return is_aligned && bytes.nbytes() == elements() * size ? bytes.view(stored) : read();
}

at::Tensor StoredTensor::read_on_gpu(const Upload& upload) const {
  return read.on_gpu ? read.on_gpu(upload) : upload(read_as_stored()).to(at::kFloat);
}

StoredTensor StoredTensor::rows(int64_t first, int64_t count) const {
  const auto read_part = [all = *this, first](int64_t offset, int64_t length) {
    if (all.read.rows) return all.read.rows(first + offset, length);
    return all.read().reshape(all.shape).narrow(0, first + offset, length).clone();
  };
  StoredTensor part{shape, [read_part, count] { return read_part(0, count); }, type,
                    next_version(version, str("rows from ", first))};
  part.shape.at(0) = count;
  if (read.rows) part.read.rows = read_part;
  if (read.quantised)
    part.read.quantised = std::make_shared<QuantisedMatrix>(read.quantised->rows(first, count));
  return part;
}

at::Tensor StoredTensor::gather(std::span<const int> indices) const {
  if (!read.rows)
    return read().reshape(shape).index_select(
        0, at::tensor(at::ArrayRef(indices.data(), indices.size())));
  std::map<int, at::Tensor> known;
  std::vector<at::Tensor> picked;
  for (const int index : indices) {
    if (index < 0 || index >= shape.at(0))
      throw Error("A table of ", shape[0], " rows has no row ", index, ".");
    if (!known.contains(index)) known[index] = read.rows(index, 1).reshape({1, -1});
    picked.push_back(known[index]);
  }
  return at::cat(picked);
}

void StoredTensor::read_by_rows(const std::function<at::Tensor(int64_t, int64_t)>& read_rows) {
  read = [read_rows, count = shape.at(0)] { return read_rows(0, count); };
  read.rows = read_rows;
}

size_t next_version(size_t version, const std::string& change) {
  return std::hash<std::string>()(std::to_string(version) + change);
}

WeightSource WeightSource::of_file(const fs::path& path) {
  return {.origin = str(path), .files = {{fs::absolute(path), file_stamp(path)}}};
}

void WeightSource::add(const std::string& name, StoredTensor tensor) {
  if (tensors.size() == kMaxTensors) {
    throw InputError("The file ", origin, " lists more tensors than the limit of ", kMaxTensors,
                     ".");
  }
  const auto& [path, stamp] = *files.begin();
  tensor.version = next_version(0, path.string() + stamp + name);
  tensors[name] = std::move(tensor);
}

void WeightSource::require(const std::vector<Weight>& weights) const {
  std::vector<std::string> missing;
  for (const Weight& weight : weights) {
    const auto found = tensors.find(weight.name);
    if (found == tensors.end()) {
      missing.push_back(weight.name);
    } else if (!same_shape(found->second.shape, weight.shape)) {
      throw InputError("The tensor ", weight.name, " in ", origin, " has the shape [",
                       join(found->second.shape), "], but the model's configuration needs [",
                       join(weight.shape), "].");
    }
  }
  if (!missing.empty()) {
    throw InputError("The weights in ", origin, " lack ", missing.size(), " of the ",
                     weights.size(), " tensors that the model's configuration needs, such as ",
                     missing.front(), ".");
  }
}

at::Tensor WeightSource::read(const Weight& weight) const {
  require({weight});
  return tensors.at(weight.name).read().reshape(weight.shape).contiguous();
}

bool WeightSource::has_prefix(const std::string& prefix) const {
  const auto next = tensors.lower_bound(prefix);
  return next != tensors.end() && next->first.starts_with(prefix);
}

int WeightSource::size(const std::string& name, size_t axis) const {
  if (!has(name)) throw InputError("The weights in ", origin, " lack the tensor ", name, ".");
  const Sizes& shape = tensors.at(name).shape;
  if (axis >= shape.size() || shape[axis] < 1 || shape[axis] > 1 << 20) {
    throw InputError("The tensor ", name, " in ", origin, " cannot have the shape [", join(shape),
                     "].");
  }
  return static_cast<int>(shape[axis]);
}

int WeightSource::count_numbered(const std::string& prefix) const {
  int count = 0;
  while (has_prefix(str(prefix, count, "."))) ++count;
  return count;
}

int WeightSource::count_blocks(const std::string& prefix, int limit) const {
  const int found = count_numbered(prefix);
  if (found < 1 || found > limit) {
    throw InputError("The weights in ", origin, " have ", found, " of ", prefix,
                     "N, and a model has 1 to ", limit, ".");
  }
  return found;
}

std::string WeightSource::note(const std::string& key) const {
  return metadata.contains(key) ? metadata.at(key) : "";
}

std::string WeightSource::checksums(const std::vector<Weight>& weights) const {
  std::string sums;
  for (const Weight& weight : weights) {
    const at::Tensor values = read(weight);
    sums +=
        str(" ", crc32_of({static_cast<const char*>(values.const_data_ptr()), values.nbytes()}));
  }
  return sums;
}

size_t WeightSource::version() const {
  size_t sum = 0;
  for (const auto& [name, tensor] : tensors) sum += tensor.version;
  return sum;
}

bool WeightSource::files_are_unchanged() const {
  return std::ranges::all_of(
      files, [](const auto& file) { return file_stamp(file.first) == file.second; });
}

void WeightSource::rename(const std::function<std::string(std::string)>& new_name) {
  std::map<std::string, StoredTensor> renamed;
  std::vector<std::string> repeated;
  for (auto& [name, tensor] : tensors) {
    if (!renamed.emplace(new_name(name), std::move(tensor)).second) repeated.push_back(name);
  }
  if (!repeated.empty()) {
    warnings.push_back(str("Ignored ", counted(repeated.size(), "tensor"), " that ", origin,
                           " also has under another name, such as ", repeated.front(), "."));
  }
  tensors = std::move(renamed);
}

WeightSource WeightSource::take(const std::string& prefix) {
  WeightSource part{.origin = origin, .files = files};
  while (has_prefix(prefix)) {
    auto entry = tensors.extract(tensors.lower_bound(prefix));
    entry.key().erase(0, prefix.size());
    part.tensors.insert(std::move(entry));
  }
  return part;
}

void WeightSource::absorb(WeightSource other) {
  other.tensors.merge(tensors);
  tensors = std::move(other.tensors);
  files.merge(other.files);
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
}

bool same_shape(Sizes first, Sizes second) {
  for (Sizes* shape : {&first, &second}) {
    while (shape->size() > 1 && shape->back() == 1) shape->pop_back();
    while (shape->size() > 1 && shape->front() == 1) shape->erase(shape->begin());
  }
  return first == second;
}

WeightSource seeded_weights(const std::vector<Weight>& weights, uint64_t seed) {
  WeightSource source{str("seed ", seed)};
  for (const Weight& weight : weights) {
    source.tensors[weight.name] = {.shape = weight.shape,
                                   .read = [=] { return seeded_tensor(weight, seed); },
                                   .version = next_version(seed, weight.name)};
  }
  return source;
}

}  // namespace overpaint
