#include "embed/shard_index.h"

#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

constexpr std::string_view kIndexStart = R"({"format": "overpaint-embeddings")";

fs::path index_path(const EmbeddingPlan& plan) {
  return fs::path(plan.request.output.value()) / "index.json";
}

}  // namespace

void refuse_foreign_index(const EmbeddingPlan& plan) {
  const fs::path path = index_path(plan);
  if (std::error_code ignored; !fs::exists(path, ignored) || plan.request.overwrite == true) return;
  if (kIndexStart.starts_with(ReadOnlyFile(path).head(std::ssize(kIndexStart)))) return;
  throw InputError("The index ", path,
                   " is another tool's, so it is kept: set overwrite to replace it.");
}

fs::path write_shard_index(const EmbeddingPlan& plan, const Survey& survey) {
  write_file(index_path(plan), [&](const ByteSink& write) {
    write(str(kIndexStart, R"(, "version": 1, "shards": [)"));
    const char* separator = "\n";
    for (int64_t number = 0; number < std::ssize(survey.tasks); ++number) {
      if (survey.tasks[number] == FileTask::Skip) continue;
      const fs::path shard = plan.shard_path(number);
      const ShardListing listing = ShardListing::read(shard);
      if (listing.recipe != plan.layout.recipe)
        throw Error("The shard ", shard, " changed while the job ran: run the job again.");
      write(std::exchange(separator, ",\n") +
            json_text({{"file", shard.filename().string()}, {"keys", listing.keys}}));
    }
    write("\n]}\n");
  });
  return index_path(plan);
}

void remove_shard_index(const EmbeddingPlan& plan) {
  std::error_code error;
  fs::remove(index_path(plan), error);
  if (error) throw Error("Cannot remove ", index_path(plan), ": ", error.message(), ".");
}

}  // namespace overpaint
