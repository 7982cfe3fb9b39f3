#include "embed/assembly.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <c10/core/InferenceMode.h>
#include <omp.h>

#include <future>

#include "base/channel.h"
#include "base/errors.h"
#include "embed/chunk_encoder.h"
#include "embed/shard_index.h"

namespace overpaint {
namespace {

/// A caption on its way through the three threads.
struct Parcel {
  std::shared_ptr<const CacheFile> file;
  size_t index = 0;
  /// None if the file's earlier version has its row.
  std::vector<CaptionChunk> chunks = {};
  std::vector<ChunkEncoder::Promise> promises = {};
  CacheRow row = {};

  bool is_ready() const {
    return std::ranges::none_of(promises,
                                [](const auto& promise) { return promise->states.empty(); });
  }
};

/// Threads wake each other once for a handful, since a small model encodes a caption in less time.
using Parcels = std::vector<Parcel>;
constexpr size_t kHandful = 16;

/// The first chunk's start token, each one's text, and the last one's closing token.
at::Tensor joined_chunks(const std::vector<ChunkEncoder::Promise>& chunks, size_t encoder) {
  std::vector<at::Tensor> pieces;
  for (size_t at = 0; at < chunks.size(); ++at) {
    const at::Tensor& states = chunks[at]->states[encoder];
    pieces.push_back(
        states.slice(0, at == 0 ? 0 : 1, states.size(0) - (at + 1 == chunks.size() ? 0 : 1)));
  }
  return pieces.size() == 1 ? pieces.front() : at::cat(pieces);
}

CacheRow row_of(const std::vector<ChunkEncoder::Promise>& chunks, const EmbeddingPlan& plan) {
  std::vector<at::Tensor> arrays(chunks.front()->states.size());
  for (size_t encoder = 0; at::Tensor & array : arrays) array = joined_chunks(chunks, encoder++);
  if (plan.format != CacheFormat::Kohya && arrays.size() > 1) arrays = {at::cat(arrays, 1)};
  if (chunks.front()->pooled.defined()) arrays.push_back(chunks.front()->pooled);
  const std::string& type = plan.layout.type;
  CacheRow row;
  for (const at::Tensor& array : arrays) {
    if (type == "fp16" && array.abs().max().item<float>() > 65504)
      throw Error("The model gives values that are too large to store in fp16.");
    const at::Tensor stored =
        array.to(type == "fp32"   ? at::kFloat
                 : type == "fp16" ? at::kHalf
                                  : at::kBFloat16)
            .contiguous();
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
        model_(model),
        lock_(lock),
        problems_(problems),
        job_(job),
        encoder_(model, plan.request, job),
        read_(encoder_.batch() / kHandful + 4),
        encoded_(encoder_.batch() / kHandful + 4) {}

  reply::Embedding::Work run() {
    auto reader = std::async(std::launch::async, [this] { closing({&read_}, [this] { read(); }); });
    auto writer =
        std::async(std::launch::async, [this] { closing({&encoded_}, [this] { write(); }); });
    closing({&read_, &encoded_}, [this] { encode(); });
    writer.get();
    reader.get();
    require_every_file();
    return {written_, encoder_.encoded, stopwatch_.seconds()};
  }

 private:
  /// Files may have been removed since they were written, and the input may have been edited.
  void require_every_file() const {
    lock_.require_held();
    int64_t lacking = 0;
    fs::path example;
    plan_.each_file([&](const CacheFile& file) {
      throw_if_cancelled(job_.stop());
      std::error_code ignored;
      if (survey_.task_of(file) == FileTask::Skip || fs::exists(file.path, ignored)) return;
      ++lacking;
      example = file.path;
    });
    const int64_t listed = problems_.count - earlier_problems_;
    if (lacking > listed) {
      throw Error("The output lacks ", counted(lacking, "file"), ", such as ", example,
                  ", since it or the input changed while the job ran: run the job again.");
    }
    if (listed == 0 && done_ != survey_.pending_captions)
      throw Error("The input changed while the job ran: run the job again.");
  }

  /// However a stage ends, its neighbours must not wait for it.
  static void closing(std::initializer_list<Channel<Parcels>*> channels,
                      const std::function<void()>& stage) {
    const auto close = [&](const void*) {
      std::ranges::for_each(channels, &Channel<Parcels>::close);
    };
    const std::unique_ptr<const void, decltype(close)> guard(&stage, close);
    const c10::InferenceMode inference;
    stage();
  }

  void read() {
    Parcels handful;
    plan_.each_file([&](CacheFile listed) {
      throw_if_cancelled(job_.stop());
      const FileTask task = survey_.task_of(listed);
      if (task != FileTask::Create && task != FileTask::Replace) return;
      const size_t expected = listed.items.size();
      const std::vector<CaptionItem> lacking = listed.read_captions();
      if (expected == 1 && !lacking.empty()) problems_.add(lacking.front().problem);
      const auto file = std::make_shared<const CacheFile>(std::move(listed));
      const std::map<std::string, CacheRow> earlier = reusable_rows(*file);
      for (size_t index = 0; const CaptionItem& item : file->items) {
        Parcel& parcel = handful.emplace_back(Parcel{file, index++});
        if (earlier.contains(item.caption)) {
          parcel.row = earlier.at(item.caption);
        } else {
          parcel.chunks = chunks_of(item.caption, plan_);
        }
        for (CaptionChunk& chunk : parcel.chunks)
          chunk.is_common |= survey_.is_repeated(item.caption);
        if (handful.size() == kHandful && !read_.push(std::exchange(handful, {})))
          throw Cancelled();
      }
    });
    read_.push(std::move(handful));
  }

  std::map<std::string, CacheRow> reusable_rows(const CacheFile& file) const {
    if (plan_.format != CacheFormat::Safetensors || !fs::exists(file.path)) return {};
    const std::optional<std::string> bytes = read_if_sound(file.path);
    return bytes ? rows_in_shard(plan_.layout, *bytes) : std::map<std::string, CacheRow>();
  }

  void encode() {
    Parcels waiting;
    for (bool is_last = false; !is_last;) {
      std::optional<Parcels> handful = read_.pop();
      throw_if_cancelled(job_.stop());
      is_last = !handful;
      for (Parcel& parcel : handful ? *handful : handful.emplace()) {
        for (const CaptionChunk& chunk : parcel.chunks)
          parcel.promises.push_back(encoder_.ask(chunk));
        waiting.push_back(std::move(parcel));
      }
      // Repeated captions must not pile up behind one that waits for a full batch.
      if (is_last || waiting.size() > 4 * kHandful + 2 * static_cast<size_t>(encoder_.batch()))
        encoder_.flush();
      const auto unready = std::ranges::find_if_not(waiting, &Parcel::is_ready);
      if (unready == waiting.begin()) continue;
      tell_progress(unready - waiting.begin());
      if (!encoded_.push(
              {std::make_move_iterator(waiting.begin()), std::make_move_iterator(unready)}))
        return;
      waiting.erase(waiting.begin(), unready);
    }
  }

  void tell_progress(int64_t more) {
    done_ += more;
    if (done_ > more && since_told_.seconds() < 0.2 && done_ < survey_.pending_captions) return;
    since_told_ = {};
    const double seconds_each =
        (stopwatch_.seconds() - job_.stages["load"].seconds + earlier_load_) /
        static_cast<double>(done_);
    job_.observer.progress({"embed", "", done_, survey_.pending_captions,
                            seconds_each * static_cast<double>(survey_.pending_captions - done_)});
  }

  void write() {
    // Workers of its own would only compete with the encoders'.
    at::internal::lazy_init_num_threads();
    omp_set_num_threads(1);
    std::optional<ShardBytes> shard;
    while (const std::optional<Parcels> handful = encoded_.pop()) {
      for (const Parcel& parcel : *handful) {
        const CacheFile& file = *parcel.file;
        const CacheRow row = parcel.promises.empty() ? parcel.row : row_of(parcel.promises, plan_);
        if (plan_.format != CacheFormat::Safetensors) {
          save(file, (plan_.format == CacheFormat::Npy ? npy_bytes : npz_bytes)(plan_.layout, row));
          continue;
        }
        if (parcel.index == 0)
          shard.emplace(plan_.layout, column_of(file, &CaptionItem::key),
                        column_of(file, &CaptionItem::caption));
        shard->set_row(parcel.index, row);
        if (parcel.index + 1 == file.items.size()) save(file, std::move(shard->bytes));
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
  const LoadedModel& model_;
  const JobLock& lock_;
  Problems& problems_;
  int64_t earlier_problems_ = problems_.count;
  const JobContext& job_;
  ChunkEncoder encoder_;
  Channel<Parcels> read_;
  Channel<Parcels> encoded_;
  Stopwatch stopwatch_;
  Stopwatch since_told_;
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
