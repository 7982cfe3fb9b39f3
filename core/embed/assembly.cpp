#include "embed/assembly.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/ScopeExit.h>
#include <omp.h>

#include <future>

#include "base/channel.h"
#include "base/errors.h"
#include "embed/chunk_encoder.h"
#include "embed/shard_index.h"

namespace overpaint {
namespace {

/// A caption that passes from the reading thread to the encoding one, and then to the writing one.
struct CaptionTask {
  std::shared_ptr<const CacheFile> file;
  size_t index = 0;
  /// Empty if `row` was copied from the file's earlier version.
  std::vector<CaptionChunk> chunks = {};
  std::vector<ChunkEncoder::Result> results = {};
  CacheRow row = {};

  bool is_ready() const {
    return std::ranges::none_of(results, [](const auto& result) { return result->states.empty(); });
  }
};

/// Captions move in groups, since waking a thread takes longer than a small model needs for one.
using TaskGroup = std::vector<CaptionTask>;
constexpr size_t kGroupSize = 16;

/// Joins the first chunk's start token, every chunk's text, and the last chunk's end token.
at::Tensor joined_chunks(const std::vector<ChunkEncoder::Result>& chunks, size_t encoder) {
  std::vector<at::Tensor> pieces;
  for (size_t at = 0; at < chunks.size(); ++at) {
    const at::Tensor& states = chunks[at]->states[encoder];
    pieces.push_back(
        states.slice(0, at == 0 ? 0 : 1, states.size(0) - (at + 1 == chunks.size() ? 0 : 1)));
  }
  return pieces.size() == 1 ? pieces.front() : at::cat(pieces);
}

CacheRow row_of(const std::vector<ChunkEncoder::Result>& chunks, const EmbeddingPlan& plan) {
  std::vector<at::Tensor> arrays(chunks.front()->states.size());
  for (size_t encoder = 0; at::Tensor & array : arrays) array = joined_chunks(chunks, encoder++);
  if (plan.format != CacheFormat::Kohya && arrays.size() > 1) arrays = {at::cat(arrays, 1)};
  // A language model's states are padded only here, so that the queues hold no zeros.
  if (plan.language)
    arrays[0] = at::constant_pad_nd(arrays[0],
                                    {0, 0, 0, plan.layout.arrays[0].shape[0] - arrays[0].size(0)});
  if (chunks.front()->summary.defined()) arrays.push_back(chunks.front()->summary);
  const std::string& type = plan.layout.type;
  const at::ScalarType half = type == "fp16" ? at::kHalf : at::kBFloat16;
  CacheRow row;
  for (const at::Tensor& array : arrays) {
    if (type == "fp16" && array.abs().max().item<float>() > 65504)
      throw Error("The model gives values that are too large to store in fp16.");
    const at::Tensor stored = array.to(type == "fp32" ? at::kFloat : half).contiguous();
    row.emplace_back(static_cast<const char*>(stored.const_data_ptr()), stored.nbytes());
  }
  return row;
}

class Assembly {
 public:
  Assembly(const EmbeddingPlan& plan, const Survey& survey, const LoadedModel& model,
           const JobLock& lock, Problems& problems, const JobContext& job)
      : plan_(plan),
        survey_(survey),
        lock_(lock),
        problems_(problems),
        job_(job),
        encoder_(model, plan, job),
        to_encode_(encoder_.batch() / kGroupSize + 4),
        to_write_(encoder_.batch() / kGroupSize + 4) {}

  reply::Embedding::Work run() {
    auto reader =
        std::async(std::launch::async, [this] { run_stage({&to_encode_}, [this] { read(); }); });
    auto writer =
        std::async(std::launch::async, [this] { run_stage({&to_write_}, [this] { write(); }); });
    run_stage({&to_encode_, &to_write_}, [this] { encode(); });
    writer.get();
    reader.get();
    require_every_file();
    return {written_, encoder_.encoded, stopwatch_.seconds()};
  }

 private:
  /// Files may have been removed since they were written, and the input may have been edited.
  void require_every_file() const {
    lock_.require_held();
    int64_t missing = 0;
    fs::path example;
    plan_.each_file([&](const CacheFile& file) {
      throw_if_cancelled(job_.stop());
      std::error_code ignored;
      if (survey_.task_of(file) == FileTask::Skip || fs::exists(file.path, ignored)) return;
      ++missing;
      example = file.path;
    });
    const int64_t listed = problems_.count - earlier_problems_;
    if (missing > listed) {
      throw Error("The output lacks ", counted(missing, "file"), ", such as ", example,
                  ", since it or the input changed while the job ran: run the job again.");
    }
    if (listed == 0 && done_ != survey_.pending_captions)
      throw Error("The input changed while the job ran: run the job again.");
  }

  /// Closes the channels when the stage ends, even by an exception, so that no thread waits for it.
  static void run_stage(std::initializer_list<Channel<TaskGroup>*> channels,
                        const std::function<void()>& stage) {
    const auto close =
        c10::make_scope_exit([&] { std::ranges::for_each(channels, &Channel<TaskGroup>::close); });
    const c10::InferenceMode inference;
    stage();
  }

  void read() {
    TaskGroup group;
    plan_.each_file([&](CacheFile listed) {
      throw_if_cancelled(job_.stop());
      const FileTask task = survey_.task_of(listed);
      if (task != FileTask::Create && task != FileTask::Replace) return;
      const size_t expected = listed.items.size();
      const std::vector<CaptionItem> missing = listed.read_captions();
      if (expected == 1 && !missing.empty()) problems_.add(missing.front().problem);
      const auto file = std::make_shared<const CacheFile>(std::move(listed));
      const std::map<std::string, CacheRow> earlier = reusable_rows(*file);
      for (size_t index = 0; const CaptionItem& item : file->items) {
        CaptionTask& pending = group.emplace_back(CaptionTask{file, index++});
        if (earlier.contains(item.caption)) {
          pending.row = earlier.at(item.caption);
        } else {
          pending.chunks = chunks_of(item.caption, plan_);
        }
        for (CaptionChunk& chunk : pending.chunks)
          chunk.is_common |= survey_.is_repeated(item.caption);
        if (group.size() == kGroupSize && !to_encode_.push(std::exchange(group, {})))
          throw Cancelled();
      }
    });
    to_encode_.push(std::move(group));
  }

  std::map<std::string, CacheRow> reusable_rows(const CacheFile& file) const {
    if (plan_.format != CacheFormat::Safetensors || !fs::exists(file.path)) return {};
    const std::optional<std::string> bytes = read_if_sound(file.path);
    return bytes ? rows_in_shard(plan_.layout, *bytes) : std::map<std::string, CacheRow>();
  }

  void encode() {
    TaskGroup waiting;
    for (bool is_last = false; !is_last;) {
      std::optional<TaskGroup> group = to_encode_.pop();
      throw_if_cancelled(job_.stop());
      is_last = !group;
      for (CaptionTask& pending : std::move(group).value_or(TaskGroup())) {
        for (const CaptionChunk& chunk : pending.chunks)
          pending.results.push_back(encoder_.enqueue(chunk));
        waiting.push_back(std::move(pending));
      }
      // Repeated captions must not pile up behind one that waits for a full batch.
      if (is_last || waiting.size() > 4 * kGroupSize + 2 * static_cast<size_t>(encoder_.batch()))
        encoder_.flush();
      const auto unready = std::ranges::find_if_not(waiting, &CaptionTask::is_ready);
      if (unready == waiting.begin()) continue;
      report_progress(unready - waiting.begin());
      if (!to_write_.push(
              {std::make_move_iterator(waiting.begin()), std::make_move_iterator(unready)}))
        return;
      waiting.erase(waiting.begin(), unready);
    }
  }

  void report_progress(int64_t more) {
    done_ += more;
    if (done_ > more && since_report_.seconds() < 0.2 && done_ < survey_.pending_captions) return;
    since_report_ = {};
    const double seconds_each =
        (stopwatch_.seconds() - job_.stages["load"].seconds + earlier_load_) /
        static_cast<double>(done_);
    job_.observer.progress({"embed", "", done_, survey_.pending_captions,
                            seconds_each * static_cast<double>(survey_.pending_captions - done_)});
  }

  void write() {
    // OpenMP workers on this thread would only compete with the text encoders'.
    at::internal::lazy_init_num_threads();
    omp_set_num_threads(1);
    std::optional<ShardBytes> shard;
    while (const std::optional<TaskGroup> group = to_write_.pop()) {
      for (const CaptionTask& pending : *group) {
        const CacheFile& file = *pending.file;
        const CacheRow row = pending.results.empty() ? pending.row : row_of(pending.results, plan_);
        if (plan_.format != CacheFormat::Safetensors) {
          const auto serialise = plan_.format == CacheFormat::Npy ? npy_bytes : npz_bytes;
          save(file, serialise(plan_.layout, row));
          continue;
        }
        if (pending.index == 0)
          shard.emplace(plan_.layout, column_of(file, &CaptionItem::key),
                        column_of(file, &CaptionItem::caption));
        shard->set_row(pending.index, row);
        if (pending.index + 1 == file.items.size()) save(file, std::move(shard->bytes));
      }
    }
  }

  static Texts column_of(const CacheFile& file, std::string CaptionItem::* field) {
    Texts column(file.items.size());
    std::ranges::transform(file.items, column.begin(), field);
    return column;
  }

  void save(const CacheFile& file, std::string bytes) {
    lock_.require_held();
    const bool replaces = survey_.task_of(file) == FileTask::Replace;
    const std::string fingerprint = plan_.fingerprint_of(file);
    try {
      if (plan_.request.overwrite != true) {
        const Condition now = condition_of(file.path, fingerprint, false);
        if (now == Condition::Foreign || (now == Condition::Stale && !replaces))
          throw Error("Another job has just written ", file.path, ", so it is kept.");
      }
      write_stamped(file.path, std::move(bytes), fingerprint);
      ++written_;
    } catch (const DiskFull& error) {
      throw Error(error.what(), " What was written is kept, and the same job goes on from there.");
    } catch (const Error& error) {
      // These failures would repeat, or cost a whole shard's work each time.
      lock_.require_held();
      lock_.require_writable();
      if (plan_.format == CacheFormat::Safetensors) throw;
      problems_.add(error.what());
    }
    // Until the other shards are replaced too, the index would list old and new ones together.
    if (replaces && plan_.format == CacheFormat::Safetensors && survey_.tasks.size() > 1)
      remove_shard_index(plan_);
  }

  const EmbeddingPlan& plan_;
  const Survey& survey_;
  const JobLock& lock_;
  Problems& problems_;
  int64_t earlier_problems_ = problems_.count;
  const JobContext& job_;
  ChunkEncoder encoder_;
  Channel<TaskGroup> to_encode_;
  Channel<TaskGroup> to_write_;
  Stopwatch stopwatch_;
  Stopwatch since_report_;
  double earlier_load_ = job_.stages["load"].seconds;
  int64_t done_ = 0;
  int64_t written_ = 0;
};

}  // namespace

reply::Embedding::Work assemble_files(const EmbeddingPlan& plan, const Survey& survey,
                                      const LoadedModel& model, const JobLock& lock,
                                      Problems& problems, const JobContext& job) {
  return Assembly(plan, survey, model, lock, problems, job).run();
}

}  // namespace overpaint
