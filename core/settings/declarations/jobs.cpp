#include "settings/declarations/declaration.h"

namespace overpaint::declarations {

std::vector<Setting> job_settings() {
  // clang-format off
  const std::vector<Declaration> table{
    {"picture", {"Picture"}, MEMBER(picture), existing_path(),
        "A finished picture that records its settings"},
    {"input", {"Input"}, MEMBER(input), existing_path(),
        "A folder of pictures, a list of their paths, a file of prompts, or a CSV or JSONL table"},
    {"prompts", {"Lines are prompts", CaptionSource, 1}, MEMBER(prompts), any_value(),
        "The input's lines are prompts, and not paths"},
    {"column", {"Caption column", CaptionSource, 2}, MEMBER(column), length(1, 256),
        "The table's column of captions; caption, text or prompt if unset"},
    {"path-column", {"Picture column", CaptionSource, 3}, MEMBER(path_column), length(1, 256),
        "The table's column of pictures; image_path, file_name and the like if unset"},
    {"rewrite", {"Rewrite paths", CaptionSource, 6}, MEMBER(rewrites), length(2, kMaxPathBytes),
        "OLD=NEW changes how listed paths begin"},
    {"caption-suffix", {"Caption files", CaptionSource, 4}, MEMBER(caption_suffix), length(1, 256),
        "What a caption's file has in place of its picture's extension, such as .txt"},
    {"suffix-for", {"Other caption files", CaptionSource, 5}, MEMBER(suffixes_for),
        length(3, kMaxPathBytes),
        "TEXT=SUFFIX is the caption suffix for paths that contain TEXT"},
    {"limit", {"Only the first", CaptionSource, 7}, MEMBER(limit), range(1, 2e9),
        "Use only this many items from the start of the input"},
    {"output", {"Output folder"}, MEMBER(output), new_path(),
        "Where the results go"},
    {"format", {"Format"}, MEMBER(format), choices({"npy", "kohya", "safetensors"}),
        "One NumPy dict for each picture, kohya's cache, or shards with an index"},
    {"store-dtype", {"Stored precision", CaptionOutput, 2}, MEMBER(store_dtype),
        choices({"fp32", "bf16", "fp16"}),
        "The precision in which embeddings are stored; fp32 if unset"},
    {"tokens", {"Length", CaptionOutput, 1, "tokens"}, MEMBER(tokens), range(1, 65'536),
        "The prompts' length: 75, 150 or 225 for kohya's cache; 77, 154 and so on for a graph; any "
        "for a language model"},
    {"overwrite", {"Overwrite", CaptionOutput, 4}, MEMBER(overwrite), any_value(),
        "Replace existing files that were made from other inputs or settings"},
    {"verify", {"Verify earlier files", CaptionOutput, 3}, MEMBER(verify), any_value(),
        "Read every earlier result in full, to find damage"},
    {"check", {"Only check"}, MEMBER(check), any_value(),
        "Only report what is left to do"},
    {"shard", {"Shard"}, MEMBER(shard), length(3, 16),
        "I/N takes part I of N, counted from 0"},
    {"parts", {"Shards"}, MEMBER(parts), range(1, 100'000),
        "With check, list the unfinished shards out of this many; if none is, finish the job"},
    {"prompt-file", {"Prompt file"}, MEMBER(prompt_file), existing_path(),
        "A file with one prompt to a line"},
    {"mask-suffix", {"Mask files"}, MEMBER(mask_suffix), length(1, 256),
        "What a mask's file has in place of its picture's extension, such as _mask.png"},
    {"save", {"Save"}, MEMBER(saved), choices({"pictures", "latents", "metadata"}),
        "What is written for each picture; the picture alone if unset"},
    {"with-vae", {"Include the VAE"}, MEMBER(with_vae), any_value(),
        "Include the VAE's graphs"},
    {"component", {"Component"}, MEMBER(component),
        choices({"unet", "transformer", "vae", "text", "all"}),
        "Which networks are tuned or quantised; the UNet or the transformer if unset"},
    {"to", {"Quantise to"}, MEMBER(to),
        choices({"q8_0", "q6_k", "q5_1", "q5_k", "q5_0", "q4_1", "q4_k", "q4_0", "q3_k", "q2_k"}),
        "The format to quantise to, whose number is about the bits of a weight; q8_0 if unset"},
    {"point", {"Point"}, MEMBER(points), length(3, 64),
        "X,Y of a point on the object to select, in pixels from the top left corner"},
    {"exclude", {"Excluded point"}, MEMBER(excluded_points), length(3, 64),
        "X,Y of a point that is not on the object"},
    {"box", {"Box"}, MEMBER(box), length(7, 128),
        "LEFT,TOP,RIGHT,BOTTOM of a box around the object"},
    {"op", {"Ops"}, MEMBER(op), choices({"conv", "matmul", "attention", "norm", "all"}),
        "Which ops are tuned; all if unset"},
    {"iterations", {"Iterations"}, MEMBER(iterations), range(1, 1000),
        "How often each kernel is timed; 3 if unset"},
    {"seconds", {"Time limit"}, MEMBER(seconds), range(0, 1e7),
        "Start no new search after this many seconds; a later run continues"},
    {"dump", {"Dump folder"}, MEMBER(dump), new_path(),
        "A folder to write each dispatch into, as a graph in JSON"},
  };
  // clang-format on
  return with_scope(Scope::Job, table);
}

std::vector<Setting> training_settings() {
  // clang-format off
  const std::vector<Declaration> table{
    {"to-vae", {"Convert to VAE"}, MEMBER(to_vae), path_or_name(),
        "The VAE whose latents an interposer makes: v1, xl, a file or a folder"},
    {"scale", {"Enlarge by"}, MEMBER(scale), range(1, 8),
        "How many times longer each side becomes"},
    {"name", {"Name"}, MEMBER(name), length(1, 200),
        "The run's name, which its files begin with"},
    {"train-steps", {"Steps"}, MEMBER(train_steps), range(1, 1e9),
        "How many steps the run has in all"},
    {"optimiser", {"Optimiser", Training, 1}, MEMBER(optimiser), choices({"adamw", "sgd"}),
        "The optimiser; adamw if unset"},
    {"loss", {"Loss", Training, 2}, MEMBER(loss), choices({"l1", "mse", "huber"}),
        "The loss function; l1 if unset"},
    {"learning-rate", {"Learning rate", Training, 3}, MEMBER(learning_rate), range(0, 10),
        "The highest learning rate; 0.0005 if unset"},
    {"lr-schedule", {"Rate schedule", Training, 4}, MEMBER(lr_schedule),
        choices({"cosine", "linear", "constant"}),
        "How the learning rate falls; cosine, after a short warm-up, if unset"},
    {"dropout", {"Dropout", Training, 5}, MEMBER(dropout), range(0, 0.9),
        "The share of an interposer's values that each step leaves out; 0.1 if unset"},
    {"log-every", {"Log every", Training, 6, "steps"}, MEMBER(log_every), range(1, 1e9),
        "Steps from one row of the log to the next; 500 if unset"},
    {"save-every", {"Save every", Training, 7, "steps"}, MEMBER(save_every), range(1, 1e9),
        "Steps from one checkpoint to the next; 5000 if unset"},
    {"resume", {"Resume"}, MEMBER(resume), any_value(),
        "Continue from the run's last checkpoint, with its settings"},
  };
  // clang-format on
  return with_scope(Scope::Job, table);
}

}  // namespace overpaint::declarations
