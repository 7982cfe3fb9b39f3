#include "weights/gguf.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/strings.h"
#include "base/system.h"
#include "weights/ggml_types.h"
#include "weights/quantised.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

constexpr int64_t kMaxGgufHeaderBytes = 100'000'000;
constexpr uint64_t kMaxGgufKeys = 2 * kMaxTensors;
constexpr uint32_t kMaxGgufAxes = 8;
constexpr int64_t kMaxGgufElements = int64_t{1} << 40;
/// ComfyUI reshapes a tensor whose rows are no whole blocks, and records its shape under this key.
constexpr std::string_view kOriginalShape = "comfy.gguf.orig_shape.";

/// Reads a header from its start. Its length is not known beforehand, so more is read as needed.
class GgufHeader {
 public:
  explicit GgufHeader(const ReadOnlyFile& file) : file_(file) {}

  int64_t position() const { return position_; }

  [[noreturn]] void damaged(const std::string& reason) const {
    throw InputError("The file ", file_.path(), " is not a valid GGUF file: ", reason, ".");
  }

  /// The result is valid until the next read.
  std::string_view bytes(uint64_t count) {
    if (count > static_cast<uint64_t>(kMaxGgufHeaderBytes - position_))
      damaged("its header is over the limit of 100 MB");
    const int64_t end = position_ + static_cast<int64_t>(count);
    if (end > file_.size()) throw_truncated(file_, end);
    if (end > std::ssize(buffer_)) buffer_ = file_.head(std::max<int64_t>(2 * end, 65536));
    return std::string_view(buffer_).substr(std::exchange(position_, end), count);
  }

  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::string text() { return std::string(bytes(number<uint64_t>())); }

  /// Reads a value that is no array. Returns a number's bits, and 0 for a string.
  uint64_t scalar(uint32_t type) {
    constexpr std::array<uint8_t, 13> kSizes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= kSizes.size() || type == kArray)
      damaged("it has a value of an unknown type, or an array of arrays");
    const std::string_view stored = bytes(type == kString ? number<uint64_t>() : kSizes[type]);
    uint64_t value = 0;
    if (type != kString) std::memcpy(&value, stored.data(), stored.size());
    return value;
  }

  static constexpr uint32_t kString = 8;
  static constexpr uint32_t kArray = 9;

 private:
  const ReadOnlyFile& file_;
  std::string buffer_;
  int64_t position_ = 0;
};

struct GgufKeys {
  std::map<std::string, std::string> texts = {};
  std::map<std::string, std::vector<uint64_t>> original_shapes = {};
  uint64_t alignment = 32;
};

GgufKeys read_keys(GgufHeader& header, uint64_t count) {
  GgufKeys keys;
  for (; count > 0; --count) {
    std::string key = header.text();
    const auto type = header.number<uint32_t>();
    if (type == GgufHeader::kString) {
      keys.texts[key] = header.text();
    } else if (type != GgufHeader::kArray) {
      const uint64_t value = header.scalar(type);
      if (key == "general.alignment") keys.alignment = value;
    } else {
      const auto item_type = header.number<uint32_t>();
      const auto length = header.number<uint64_t>();
      const bool is_shape = remove_prefix(key, kOriginalShape);
      if (is_shape && length > kMaxGgufAxes)
        header.damaged(str(key, " has more than ", kMaxGgufAxes, " axes"));
      for (uint64_t index = 0; index < length; ++index) {
        const uint64_t value = header.scalar(item_type);
        if (is_shape) keys.original_shapes[key].push_back(value);
      }
    }
  }
  if (!std::has_single_bit(keys.alignment) || keys.alignment > kMebibyte)
    header.damaged("its alignment is not a power of two up to 1 MiB");
  return keys;
}

struct GgufTensor {
  std::string name;
  Sizes shape;
  const GgmlType* type;
  uint64_t offset;

  int64_t bytes() const { return type->bytes(c10::multiply_integers(shape)); }
};

Sizes checked_shape(const std::vector<uint64_t>& sizes, const std::string& name,
                    const GgufHeader& header) {
  uint64_t elements = 1;
  for (const uint64_t size : sizes) {
    // An empty tensor's other sizes are bounded too, since they are multiplied elsewhere.
    if (__builtin_mul_overflow(elements, std::max<uint64_t>(size, 1), &elements) ||
        elements > kMaxGgufElements)
      header.damaged(name + " is too large");
  }
  return {sizes.begin(), sizes.end()};
}

GgufTensor read_tensor_entry(GgufHeader& header, const GgufKeys& keys, const fs::path& path) {
  const std::string name = header.text();
  const auto axes = header.number<uint32_t>();
  if (axes > kMaxGgufAxes) header.damaged(str(name, " has more than ", kMaxGgufAxes, " axes"));
  // The file has the innermost size first.
  std::vector<uint64_t> sizes(axes);
  for (uint64_t& size : sizes | std::views::reverse) size = header.number<uint64_t>();
  const auto id = header.number<uint32_t>();
  GgufTensor tensor{name, checked_shape(sizes, name, header), find_ggml_type(id),
                    header.number<uint64_t>()};
  if (!tensor.type) {
    throw InputError("The tensor ", name, " in ", path, " has the type ", ggml_type_name(id),
                     ", which Overpaint does not read: use a file such as Q4_K_M or Q8_0.");
  }
  if ((sizes.empty() ? 1 : tensor.shape.back()) % tensor.type->block_values() != 0)
    header.damaged(str("the rows of ", name, " are not whole blocks of ", tensor.type->name()));
  if (const auto recorded = keys.original_shapes.find(name);
      recorded != keys.original_shapes.end()) {
    const Sizes original = checked_shape(recorded->second, name, header);
    if (c10::multiply_integers(original) != c10::multiply_integers(tensor.shape))
      header.damaged("the original shape of " + name + " has another size");
    tensor.shape = original;
  }
  return tensor;
}

at::Tensor decode_blocks(const ReadOnlyFile& file, int64_t start, const GgmlType& type,
                         const Sizes& shape) {
  const at::Tensor stored = at::empty({type.bytes(c10::multiply_integers(shape))}, at::kByte);
  file.read(start, stored.data_ptr(), stored.numel());
  if (stored.numel() == 0) return at::empty(shape, at::kFloat);
  if (!type.format())
    return stored.view(std::get<c10::ScalarType>(type.storage)).view(shape).to(at::kFloat);
  const at::Tensor values = at::empty(shape, at::kFloat);
  decode_rows({.format = *type.format(),
               .rows = values.numel() / type.block_values(),
               .columns = type.block_values(),
               .blocks = stored.const_data_ptr<uint8_t>()},
              values.data_ptr<float>());
  return values;
}

TensorReader gguf_reader(const std::shared_ptr<const ReadOnlyFile>& file, int64_t start,
                         const GgufTensor& tensor) {
  TensorReader reader = [=] { return decode_blocks(*file, start, *tensor.type, tensor.shape); };
  const int64_t rows = tensor.shape.empty() ? 0 : tensor.shape[0];
  if (rows == 0) return reader;
  const int64_t columns = c10::multiply_integers(tensor.shape) / rows;
  if (columns % tensor.type->block_values() != 0) return reader;
  reader.mapped = mapping_of(file, start, tensor.bytes());
  if (const BlockFormat* format = tensor.type->format())
    reader.quantised = QuantisedMatrix::of_blocks(*format, rows, columns, reader.mapped);
  reader.rows = [=, row_bytes = tensor.bytes() / rows](int64_t first, int64_t count) {
    Sizes shape = tensor.shape;
    shape[0] = count;
    return decode_blocks(*file, start + first * row_bytes, *tensor.type, shape);
  };
  return reader;
}

}  // namespace

WeightSource open_gguf(const fs::path& path) {
  WeightSource source = WeightSource::of_file(path);
  const auto file = std::make_shared<const ReadOnlyFile>(path);
  GgufHeader header(*file);
  if (header.bytes(4) != "GGUF") header.damaged("it does not start with GGUF");
  if (const auto version = header.number<uint32_t>(); version != 2 && version != 3) {
    throw InputError("The file ", path, " is ",
                     version % 65536 == 0 ? "big-endian GGUF" : str("GGUF of version ", version),
                     ", and Overpaint reads the little-endian versions 2 and 3.");
  }
  const auto tensor_count = header.number<uint64_t>();
  const auto key_count = header.number<uint64_t>();
  if (tensor_count > kMaxTensors || key_count > kMaxGgufKeys)
    header.damaged(str("it lists more than the limit of ", kMaxTensors, " tensors or ",
                       kMaxGgufKeys, " keys"));
  GgufKeys keys = read_keys(header, key_count);
  std::vector<GgufTensor> tensors;
  while (tensors.size() < tensor_count) tensors.push_back(read_tensor_entry(header, keys, path));

  std::ranges::sort(tensors, {}, [](const GgufTensor& tensor) {
    return std::pair(tensor.offset, tensor.bytes());
  });
  const auto alignment = static_cast<int64_t>(keys.alignment);
  const int64_t data_start = round_up(header.position(), alignment);
  int64_t end = 0;
  for (const GgufTensor& tensor : tensors) {
    // A tensor follows the one before it, so another offset is damage and not a cut-off file.
    if (tensor.offset != static_cast<uint64_t>(round_up(end, alignment)))
      header.damaged(str("the offset ", tensor.offset, " of ", tensor.name, " is out of range"));
    if (source.has(tensor.name)) header.damaged("it has two tensors named " + tensor.name);
    const int64_t start = round_up(end, alignment);
    end = start + tensor.bytes();
    source.add(tensor.name,
               {tensor.shape, gguf_reader(file, data_start + start, tensor), tensor.type->name()});
  }
  if (end > 0 && data_start + end > file->size()) throw_truncated(*file, data_start + end);
  source.metadata = std::move(keys.texts);
  return source;
}

}  // namespace overpaint
