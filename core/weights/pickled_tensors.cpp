#include "weights/pickled_tensors.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "weights/element_types.h"

namespace overpaint {
namespace {

using pickle::Object;
using Kind = Object::Kind;

constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kMaxAxes = 16;
constexpr int64_t kMaxElements = int64_t{1} << 36;

class TensorFinder {
 public:
  explicit TensorFinder(const std::string& origin) : origin_(origin) {}

  void visit(const Object& object, const std::string& name, size_t depth) {
    if (depth > pickle::kMaxDepth) {
      fail(str("it is nested deeper than the limit of ", pickle::kMaxDepth));
    }
    const std::string_view callable = object.kind == Kind::Call ? object.items[0]->text : "";
    if (callable.starts_with("_rebuild_tensor")) return add_tensor(name, *object.items[1]);
    if (callable.starts_with("_rebuild_parameter")) {
      return visit(item(*object.items[1], 0, Kind::Call), name, depth + 1);
    }
    if (object.kind == Kind::Text && depth == 1 && object.text.size() <= kMaxNameBytes) {
      contents.texts[name] = object.text;
    }
    if (!visited_.insert(&object).second) return;
    // An object's attributes are searched like keys, because a ParameterDict stores tensors there.
    if (object.state && callable != "OrderedDict") visit(*object.state, name, depth + 1);
    for (size_t at = 0; at + 1 < object.entries.size(); at += 2) {
      visit_entry(*object.entries[at], *object.entries[at + 1], name, depth);
    }
    // Python 2 pickled an OrderedDict as a call with a list of pairs.
    if (callable != "OrderedDict" || object.items[1]->items.size() != 1) return;
    const Object& pairs = *object.items[1]->items[0];
    if (!visited_.insert(&pairs).second) return;
    for (const Object* pair : pairs.items) {
      if (pair->items.size() == 2) visit_entry(*pair->items[0], *pair->items[1], name, depth);
    }
  }

  /// A persistent id is the tuple ("storage", class, key, device, number of elements).
  std::pair<std::string, PickledStorage> describe_storage(const Object& id) const {
    return {std::string(item(id, 2, Kind::Text).text.substr(0, kMaxNameBytes)),
            {std::string(item(id, 1, Kind::Global).text.substr(0, kMaxNameBytes)), count(id, 4)}};
  }

  PickleContents contents;

 private:
  void visit_entry(const Object& key, const Object& value, const std::string& name, size_t depth) {
    if (key.kind != Kind::Text || name.size() + key.text.size() > kMaxNameBytes) return;
    const std::string inner = (name.empty() ? "" : name + ".").append(key.text);
    visit(value, key.text == "state_dict" ? name : inner, depth + 1);
  }

  /// The arguments are storage, offset, shape, strides, two unused ones, and an optional dtype.
  void add_tensor(const std::string& name, const Object& arguments) {
    if (contents.tensors.size() == kMaxTensors) {
      fail(str("it lists more tensors than the limit of ", kMaxTensors));
    }
    const Object& id = item(item(arguments, 0, Kind::Stored), 0, Kind::Sequence);
    const bool has_dtype = arguments.items.size() > 6 && arguments.items[6]->kind == Kind::Global;
    const Object& type = has_dtype ? *arguments.items[6] : item(id, 1, Kind::Global);
    PickledTensor tensor{std::string(item(id, 2, Kind::Text).text.substr(0, kMaxNameBytes)),
                         std::string(type.text.substr(0, kMaxNameBytes)), count(arguments, 1),
                         counts(item(arguments, 2, Kind::Sequence)),
                         counts(item(arguments, 3, Kind::Sequence))};
    // Before PyTorch 1.0, a storage could be a view of another, given as (key, offset, size).
    if (id.items.size() > 5 && id.items[5]->kind == Kind::Sequence) {
      tensor.offset += count(*id.items[5], 1);
    }
    tensor.span = span_of(tensor, name);
    contents.tensors[name] = std::move(tensor);
  }

  int64_t span_of(const PickledTensor& tensor, const std::string& name) const {
    if (tensor.shape.size() != tensor.strides.size()) fail(name + " has the wrong strides");
    // Doubles cannot overflow here, and are exact below the limit.
    double elements = 1;
    double span = 1;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
      const double size = std::max(static_cast<double>(tensor.shape[axis]), 1.0);
      elements *= size;
      span += (size - 1) * static_cast<double>(tensor.strides[axis]);
    }
    if (std::max(elements, span) > kMaxElements) fail(name + " is too large");
    return std::ranges::count(tensor.shape, 0) > 0 ? 0 : static_cast<int64_t>(span);
  }

  const Object& item(const Object& holder, size_t index, Kind kind) const {
    if (index >= holder.items.size() || holder.items[index]->kind != kind) {
      fail("a tensor is described wrongly");
    }
    return *holder.items[index];
  }

  int64_t count(const Object& holder, size_t index) const {
    const int64_t value = item(holder, index, Kind::Integer).integer;
    if (value < 0 || value > kMaxElements) fail(str("a tensor has the size ", value));
    return value;
  }

  Sizes counts(const Object& sequence) const {
    if (sequence.items.size() > kMaxAxes) fail("a tensor has too many axes");
    Sizes values;
    while (values.size() < sequence.items.size()) values.push_back(count(sequence, values.size()));
    return values;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw InputError("The pickle in ", origin_, " cannot be read: ", reason, ".");
  }

  const std::string& origin_;
  std::set<const Object*> visited_;
};

}  // namespace

PickleContents find_pickled_tensors(const pickle::Document& document, const std::string& origin) {
  TensorFinder finder(origin);
  finder.visit(*document.root, "", 0);
  return std::move(finder.contents);
}

std::map<std::string, PickledStorage> find_pickled_storages(const pickle::Document& document,
                                                            const std::string& origin) {
  const TensorFinder finder(origin);
  std::map<std::string, PickledStorage> storages;
  for (const Object& object : document.objects) {
    if (object.kind != Kind::Stored) continue;
    const Object& id = *object.items[0];
    if (!id.items.empty() && id.items[0]->text == "storage") {
      storages.insert(finder.describe_storage(id));
    }
  }
  return storages;
}

void add_pickled_tensors(WeightSource& source, PickleContents contents,
                         const std::function<StorageBytes(const std::string&)>& open_storage) {
  source.metadata = std::move(contents.texts);
  for (const auto& [name, listed] : contents.tensors) {
    const PickledTensor& view = listed;
    const ElementType* type = find_element_type(view.type);
    if (!type) {
      source.warnings.push_back(str("The tensor ", name, " in ", source.origin,
                                    " has the unknown type ", view.type, ", and is ignored."));
      continue;
    }
    const StorageBytes storage = open_storage(view.storage);
    const auto width = static_cast<int64_t>(c10::elementSize(type->type));
    if ((view.offset + view.span) * width > storage.size) {
      throw InputError("The file ", source.origin, " is damaged: the storage of ", name,
                       " is too small.");
    }
    const auto read = [storage, view, type, width] {
      const at::Tensor values = at::empty({view.span}, type->type);
      storage.read(view.offset * width, values.data_ptr(), view.span * width);
      return values.as_strided(view.shape, view.strides).to(at::kFloat).contiguous();
    };
    source.add(name, {view.shape, read, std::string(type->safetensors_name)});
  }
}

}  // namespace overpaint
