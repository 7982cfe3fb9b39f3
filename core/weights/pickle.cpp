#include "weights/pickle.h"

#include <cstring>
#include <unordered_map>
#include <utility>

namespace overpaint::pickle {
namespace {

using Kind = Object::Kind;

/// The opcodes of protocols 2 to 5, by their names in Python's pickletools.
// clang-format off
enum Opcode : uint8_t {
  MARK = '(', EMPTY_TUPLE = ')', STOP = '.', POP = '0', POP_MARK = '1', BINBYTES = 'B',
  SHORT_BINBYTES = 'C', BINFLOAT = 'G', BININT = 'J', BININT1 = 'K', BININT2 = 'M', NONE = 'N',
  BINPERSID = 'Q', REDUCE = 'R', BINSTRING = 'T', SHORT_BINSTRING = 'U', BINUNICODE = 'X',
  EMPTY_LIST = ']', APPEND = 'a', BUILD = 'b', GLOBAL = 'c', APPENDS = 'e', BINGET = 'h',
  LONG_BINGET = 'j', BINPUT = 'q', LONG_BINPUT = 'r', SETITEM = 's', TUPLE = 't', SETITEMS = 'u',
  EMPTY_DICT = '}', PROTO = 0x80, NEWOBJ, TUPLE1 = 0x85, TUPLE2, TUPLE3, NEWTRUE, NEWFALSE, LONG1,
  LONG4, SHORT_BINUNICODE, BINUNICODE8, BINBYTES8, EMPTY_SET, ADDITEMS, FROZENSET, NEWOBJ_EX,
  STACK_GLOBAL, MEMOIZE, FRAME, BYTEARRAY8,
};
// clang-format on

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& origin) : rest_(bytes), origin_(origin) {}

  Document read() {
    const int64_t available = std::ssize(rest_);
    for (uint64_t code = number(1); code != STOP; code = number(1)) {
      if (!push_value(code) && !combine_values(code) && !update_memo_or_stack(code)) {
        fail(str("it has the unknown opcode ", code));
      }
    }
    document_.root = &top();
    document_.size = available - std::ssize(rest_);
    return std::move(document_);
  }

 private:
  /// Runs an opcode that pushes a new value. Like the next two, returns false for other opcodes.
  bool push_value(uint64_t code) {
    switch (code) {
      case NONE:
      case NEWTRUE:
      case NEWFALSE: return push({});
      case BINFLOAT: return push({.text = bytes(8)});
      case BININT: return push({Kind::Integer, static_cast<int32_t>(number(4))});
      case BININT1: return push({Kind::Integer, static_cast<int64_t>(number(1))});
      case BININT2: return push({Kind::Integer, static_cast<int64_t>(number(2))});
      case LONG1: return push_long(number(1));
      case LONG4: return push_long(number(4));
      case SHORT_BINBYTES:
      case SHORT_BINSTRING:
      case SHORT_BINUNICODE: return push({Kind::Text, 0, bytes(number(1))});
      case BINBYTES:
      case BINSTRING:
      case BINUNICODE: return push({Kind::Text, 0, bytes(number(4))});
      case BINBYTES8:
      case BYTEARRAY8:
      case BINUNICODE8: return push({Kind::Text, 0, bytes(number(8))});
      case GLOBAL: line(); return push({Kind::Global, 0, line()});
      case EMPTY_LIST:
      case EMPTY_SET:
      case EMPTY_TUPLE: return push({Kind::Sequence});
      case EMPTY_DICT: return push({Kind::Dictionary});
      default: return false;
    }
  }

  bool combine_values(uint64_t code) {
    switch (code) {
      case TUPLE:
      case FROZENSET: return push({.kind = Kind::Sequence, .items = pop_to_mark()});
      case TUPLE1:
      case TUPLE2:
      case TUPLE3: return push({.kind = Kind::Sequence, .items = pop(code - TUPLE1 + 1)});
      case STACK_GLOBAL: return push({Kind::Global, 0, pop(2).back()->text});
      case BINPERSID: return push({.kind = Kind::Stored, .items = pop(1)});
      case REDUCE:
      case NEWOBJ: return push({.kind = Kind::Call, .items = pop(2)});
      case NEWOBJ_EX: return push({.kind = Kind::Call, .items = pop(3)});
      case APPEND: return append(&Object::items, pop(1));
      case APPENDS:
      case ADDITEMS: return append(&Object::items, pop_to_mark());
      case SETITEM: return append(&Object::entries, pop(2));
      case SETITEMS: return append(&Object::entries, pop_to_mark());
      case BUILD:
        top(1).state = &top();
        pop(1);
        return true;
      default: return false;
    }
  }

  bool update_memo_or_stack(uint64_t code) {
    switch (code) {
      case PROTO: bytes(1); break;
      case FRAME: bytes(8); break;
      case POP: pop(1); break;
      case POP_MARK: pop_to_mark(); break;
      case MARK: mark(); break;
      case BINPUT: memo_put(number(1)); break;
      case LONG_BINPUT: memo_put(number(4)); break;
      case MEMOIZE: memo_put(memo_.size()); break;
      case BINGET: memo_get(number(1)); break;
      case LONG_BINGET: memo_get(number(4)); break;
      default: return false;
    }
    return true;
  }

  std::string_view bytes(uint64_t count) {
    if (count > rest_.size()) {
      throw Truncated("The pickle in ", origin_, " cannot be read: it ends too early.");
    }
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  uint64_t number(size_t size) {
    uint64_t value = 0;
    std::memcpy(&value, bytes(size).data(), size);
    return value;
  }

  std::string_view line() {
    const std::string_view text = bytes(rest_.find('\n'));
    bytes(1);
    return text;
  }

  bool push(Object object) {
    check_count(document_.objects.size());
    stack_.push_back(&document_.objects.emplace_back(std::move(object)));
    return true;
  }

  bool push_long(uint64_t size) {
    if (size == 0) return push({Kind::Integer});
    if (size > 8) return push({.text = bytes(size)});
    const uint64_t spare_bits = 64 - 8 * size;
    return push({Kind::Integer, static_cast<int64_t>(number(size) << spare_bits) >> spare_bits});
  }

  Object& top(size_t below = 0) {
    if (stack_.size() <= below) fail("it uses a value that it never made");
    return *stack_[stack_.size() - 1 - below];
  }

  std::vector<const Object*> pop(size_t count) {
    if (count > 0) top(count - 1);
    std::vector<const Object*> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  void mark() {
    if (marks_.size() == kMaxDepth) fail(str("it is nested deeper than the limit of ", kMaxDepth));
    marks_.push_back(stack_.size());
  }

  std::vector<const Object*> pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) fail("it closes what it never opened");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  bool append(std::vector<const Object*> Object::* list, const std::vector<const Object*>& more) {
    std::vector<const Object*>& all = top().*list;
    all.insert(all.end(), more.begin(), more.end());
    return true;
  }

  void memo_put(uint64_t key) {
    check_count(memo_.size());
    memo_[key] = &top();
  }

  void memo_get(uint64_t key) {
    check_count(stack_.size());
    if (!memo_.contains(key)) fail("it refers to a value that it never made");
    stack_.push_back(memo_[key]);
  }

  void check_count(size_t count) const {
    if (count >= kMaxObjects) fail(str("it has more objects than the limit of ", kMaxObjects));
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw InputError("The pickle in ", origin_, " cannot be read: ", reason, ".");
  }

  std::string_view rest_;
  const std::string& origin_;
  Document document_;
  std::vector<Object*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Object*> memo_;
};

}  // namespace

Document read(std::string_view bytes, const std::string& origin) {
  return Reader(bytes, origin).read();
}

}  // namespace overpaint::pickle
