#include "runtime/residency.h"

#include "backend/gpu.h"
#include "base/errors.h"
#include "runtime/fitting_format.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

/// Left free for libraries, the desktop and other programs.
constexpr int64_t kReserve = 512 * kMebibyte;

}  // namespace

Residency::Residency(std::function<void()> changed, std::function<MemorySpace()> host_space)
    : changed_(std::move(changed)), host_space_(std::move(host_space)) {}

void Residency::declare(std::vector<ComponentSpec> specs) {
  const int64_t before = resident_weights();
  std::vector<Slot> slots;
  for (ComponentSpec& spec : specs) {
    const auto old = std::ranges::find(slots_, spec.name, &Slot::name);
    if (old == slots_.end()) {
      slots.push_back({spec.name, spec.title, {std::move(spec.weights), spec.target}});
      if (keeps_no_weights_) slots.back().component.keep_no_weights();
    } else {
      old->component.configure(std::move(spec.weights), spec.target);
      old->summary.reset();
      slots.push_back(std::move(*old));
    }
  }
  slots_ = std::move(slots);
  if (resident_weights() == before) return changed_();
  release_working_memory();
  give_back_memory();
}

void Residency::set_limit(std::optional<int64_t> bytes) {
  limit_ = bytes;
  if (!limit_ || resident_weights() + arena_.bytes() <= *limit_) return;
  release_working_memory();
  evict_down_to(*limit_, nullptr, "The memory limit was lowered");
  give_back_memory();
}

const Backend& Residency::backend(const Target& target) {
  // Making one can run out of memory, which must leave no empty entry behind.
  if (!backends_.contains(target)) backends_.emplace(target, make_backend(target));
  return *backends_.at(target);
}

std::vector<std::string> Residency::names() const {
  std::vector<std::string> all(slots_.size());
  std::ranges::transform(slots_, all.begin(), &Slot::name);
  return all;
}

bool Residency::fits(const std::string& name, const Plan& plan, Offload offload,
                     const std::string& keeping) {
  const Slot& slot = find(name);
  int64_t wanted = needed_bytes(name, plan, offload) + unevictable_weights(slot);
  for (const Slot& other : slots_) {
    if (other.name == keeping && other.component.is_resident() && other.is_evictable()) {
      wanted += other.component.bytes();
    }
  }
  return wanted <= room(slot.component.target().device, wanted);
}

int64_t Residency::needed_bytes(const std::string& name, const Plan& plan, Offload offload) {
  // Networks run one after another in the same working memory, so the largest decides its size.
  int64_t working = plan.working_bytes;
  for (const Slot& slot : slots_) {
    if (const auto leased = slot.lease.lock()) working = std::max(working, *leased);
  }
  // While one op runs on its streamed weights, the next one's are being copied.
  if (offload != Offload::None || keeps_no_weights_) return working + 2 * plan.op_weight_bytes;
  const Component& own = component(name);
  return working + std::max(own.bytes(), weight_bytes(plan, own.source(), own.target()));
}

Lease Residency::bind(const std::string& name, const std::shared_ptr<const Plan>& plan,
                      const std::stop_token& stop, Offload offload) {
  Slot& slot = find(name);
  Component& component = slot.component;
  const int64_t needed = needed_bytes(name, *plan, offload);
  const int64_t staying = unevictable_weights(slot);
  if (limit_ && needed + staying > *limit_) {
    throw InputError(
        "The ", slot.title, " needs ", bytes_text(needed),
        staying > 0 ? " beside " + bytes_text(staying) + " that are pinned or in use" : "",
        ", over the memory limit of ", bytes_text(*limit_), ".");
  }

  const int64_t spare_arena = std::max<int64_t>(0, arena_.bytes() - plan->arena_bytes);
  const int64_t wanted =
      offload == Offload::None ? resident_weights(&slot) + needed + spare_arena : INT64_MAX;
  const int64_t room_in_all = room(component.target().device, wanted);
  std::optional<int64_t> allowance;
  if (offload == Offload::Partial) allowance = std::max<int64_t>(0, room_in_all - needed - staying);
  if (offload == Offload::Full) allowance = 0;
  const int64_t own = needed + allowance.value_or(0);
  if (resident_weights(&slot) + own + spare_arena > room_in_all) release_working_memory();
  evict_down_to(room_in_all - own, &slot, "Made room for the " + slot.title);
  try {
    const int64_t before = component.is_resident() ? component.bytes() : 0;
    Lease lease;
    lease.network_ = component.bind(plan, backend(component.target()), arena_, stop, allowance);
    lease.working_bytes_ = slot.lease.expired() ? std::make_shared<int64_t>() : slot.lease.lock();
    *lease.working_bytes_ = std::max(*lease.working_bytes_, plan->working_bytes);
    slot.lease = lease.working_bytes_;
    if (component.bytes() == before) {
      changed_();
    } else {
      give_back_memory();
    }
    return lease;
  } catch (...) {
    component.drop("Loading did not finish");
    give_back_memory();
    throw;
  }
}

void Residency::unload(const std::string& name, const std::string& reason) {
  Component& leaving = component(name);
  const MemorySpace host = host_space_();
  if (leaving.place() != Place::Device) {
    leaving.drop(reason);
  } else if (2 * host.available < host.total || leaving.bytes() + kReserve > host.available) {
    leaving.drop(reason + "; host memory was short");
  } else {
    leaving.move_to_host(reason);
  }
  if (resident_weights() == 0) release_working_memory();
  give_back_memory();
}

void Residency::discard(const std::string& name, const std::string& reason) {
  component(name).drop(reason);
  give_back_memory();
}

void Residency::unload_unused(double seconds, const std::string& reason) {
  for (const Slot& slot : slots_) {
    const Component& component = slot.component;
    if (component.is_resident() && slot.is_evictable() &&
        component.since_use.seconds() >= seconds) {
      unload(slot.name, reason);
    }
  }
}

bool Residency::evict_others(const std::string& name, const std::string& reason) {
  const int64_t before = resident_weights();
  evict_down_to(0, &find(name), reason);
  release_working_memory();
  give_back_memory();
  return resident_weights() < before;
}

Texts Residency::fallbacks() const {
  Texts all;
  for (const auto& [target, backend] : backends_) {
    all.insert(all.end(), backend->fallbacks().begin(), backend->fallbacks().end());
  }
  return all;
}

void Residency::report_fallbacks(Observer& observer) {
  for (const std::string& notice : fallbacks()) {
    if (reported_fallbacks_.insert(notice).second) observer.notice(notice);
  }
}

reply::Status Residency::status() const {
  reply::Status status{.arena = arena_.bytes()};
  const int64_t host_bytes = host_space_().total;
  for (const auto& [name, title, component, lease, summary] : slots_) {
    const WeightSource& source = component.source();
    const Target& target = component.target();
    const int64_t capacity =
        target.device == Device::Cuda ? gpu()->facts().cards.at(target.card).bytes : host_bytes;
    const int64_t room = room_for_weights(std::min(capacity, limit_.value_or(capacity)));
    if (!summary || summary->room != room) {
      const auto fitting = fitting_format(source, target, room);
      summary = {room, main_format(source), stored_bytes(source),
                 fitting ? std::optional(lower_case(name_of(*fitting))) : std::nullopt};
    }
    status.components.push_back({name, title, name_of(component.place()), component.is_resident(),
                                 name_of(target.precision), component.bytes(), component.pinned,
                                 component.reason(), summary->format, summary->stored_bytes,
                                 summary->quantize_to});
  }
  return status;
}

Residency::Slot& Residency::find(const std::string& name) {
  const auto found = std::ranges::find(slots_, name, &Slot::name);
  if (found == slots_.end()) {
    throw InputError("The model has no component named ", name, ", only ", join(names()), ".");
  }
  return *found;
}

int64_t Residency::resident_weights(const Slot* except) const {
  int64_t total = 0;
  for (const Slot& slot : slots_) {
    if (&slot != except && slot.component.is_resident()) total += slot.component.bytes();
  }
  return total;
}

int64_t Residency::unevictable_weights(const Slot& except) const {
  int64_t total = 0;
  for (const Slot& slot : slots_) {
    if (&slot != &except && slot.component.is_resident() && !slot.is_evictable())
      total += slot.component.bytes();
  }
  return total;
}

/// The bytes that we may use: those that we hold plus those that are free, up to the limit.
/// Emptying LibTorch's GPU cache slows later allocations, so it is done only to reach `wanted`.
int64_t Residency::room(Device device, int64_t wanted) const {
  const int64_t held = resident_weights() + arena_.bytes() - kReserve;
  int64_t free = device == Device::Cuda ? gpu()->free_bytes() : host_space_().available;
  if (device == Device::Cuda && held + free < wanted) {
    gpu()->release_unused();
    free = gpu()->free_bytes();
  }
  return std::min(limit_.value_or(INT64_MAX), held + free);
}

void Residency::evict_down_to(int64_t bytes, const Slot* spared, const std::string& reason) {
  while (resident_weights(spared) > bytes) {
    const Slot* oldest = nullptr;
    for (const Slot& slot : slots_) {
      const Component& component = slot.component;
      if (&slot == spared || !slot.is_evictable() || !component.is_resident()) continue;
      if (!oldest || component.since_use.seconds() > oldest->component.since_use.seconds()) {
        oldest = &slot;
      }
    }
    if (!oldest) return;
    unload(oldest->name, reason);
  }
}

void Residency::release_working_memory() {
  arena_.release();
  for (Slot& slot : slots_) slot.component.release_recordings();
  for (const auto& [target, backend] : backends_) backend->release_scratch();
}

/// Returns freed memory to the system and the driver, and reports the change.
void Residency::give_back_memory() {
  trim_heap();
  if (gpu()) gpu()->release_unused();
  changed_();
}

}  // namespace overpaint
