// The request of each job other than generating pictures, which is in request.h.
#pragma once

#include <string_view>
#include <variant>

#include "settings/request.h"

namespace overpaint {

/// Generates the pictures of a preset. It adds the settings for input and output files.
struct BatchRequest : Request {
  std::optional<std::string> prompt_file;
  std::optional<std::string> caption_suffix;
  std::optional<std::string> mask_suffix;
  std::optional<std::string> output;
  std::optional<bool> overwrite;
  std::optional<bool> check;
  std::optional<std::string> shard;
  std::optional<int> parts;
};

/// Makes pictures that are similar to a finished one. The settings that it inherits override those
/// that the picture was made with; see recipes.h.
struct VaryRequest : BatchRequest {
  std::optional<PictureFile> picture;
};

/// Scales a finished picture up and repaints it lightly, which adds detail.
struct EnlargeRequest : BatchRequest {
  std::optional<PictureFile> picture;
  std::optional<double> scale;
};

/// The command `upscale`, whose model is an upscaler or an upscaling diffusion model.
struct UpscaleRequest : Request {
  std::optional<double> scale;
};

/// Encodes the captions of a training set.
struct EmbedRequest : ModelSettings, EngineSettings {
  std::optional<Texts> loras;
  std::optional<int> clip_skip;
  std::optional<int> batch;

  std::optional<std::string> input;
  std::optional<bool> prompts;
  std::optional<std::string> column;
  std::optional<std::string> path_column;
  std::optional<Texts> rewrites;
  std::optional<std::string> caption_suffix;
  std::optional<Texts> suffixes_for;
  std::optional<int> limit;

  std::optional<std::string> output;
  std::optional<std::string> format;
  std::optional<std::string> store_dtype;
  std::optional<int> tokens;
  std::optional<bool> overwrite;
  std::optional<bool> verify;
  std::optional<bool> check;
  std::optional<std::string> shard;
  std::optional<int> parts;
};

/// Compiles the graphs that a model needs for one shape of input.
struct CompileRequest : ModelSettings, AdditionSettings, EngineSettings {
  std::optional<Size> size;
  std::optional<int> batch;
  std::optional<double> guidance;
  std::optional<bool> fast;
  std::optional<int> tokens;
  std::optional<bool> with_vae;
  std::optional<std::string> output;
};

/// Finds the fastest kernels for the same graphs.
struct TuneRequest : CompileRequest {
  std::optional<std::string> component;
  std::optional<std::string> op;
  std::optional<int> iterations;
  std::optional<double> seconds;
  std::optional<bool> overwrite;
  std::optional<bool> check;
  std::optional<std::string> dump;
};

/// Makes the hint that a control would see. The model is for the kind "depth".
struct PreprocessRequest : EngineSettings {
  std::optional<PictureFile> image;
  std::optional<std::string> kind;
  std::optional<int> low;
  std::optional<int> high;
  std::optional<std::string> model;
  std::optional<Size> size;
};

constexpr const char* kUsualSegmenter = "facebook/sam-vit-base/model.safetensors";

/// Finds the mask of an object with SAM. Points are "X,Y" and the box is "LEFT,TOP,RIGHT,BOTTOM",
/// in the picture's pixels.
struct SelectRequest : EngineSettings {
  std::optional<PictureFile> image;
  std::optional<std::string> model;
  std::optional<Texts> points;
  std::optional<Texts> excluded_points;
  std::optional<std::string> box;
  std::optional<std::string> output;
};

/// Saves a model's weights in a smaller format.
struct QuantizeRequest : ModelSettings, EngineSettings {
  std::optional<std::string> to;
  std::optional<std::string> component;
  std::optional<std::string> output;
  std::optional<bool> overwrite;
  std::optional<bool> check;
};

/// The pictures and VAEs that an adapter's pairs of latents are made from.
struct PairSettings {
  std::optional<std::string> input;
  std::optional<std::string> vae;
  std::optional<std::string> to_vae;
  std::optional<double> scale;
  std::optional<Size> size;
};

/// Encodes pictures into pairs of latents.
struct PairsRequest : PairSettings, EngineSettings {
  std::optional<std::string> output;
  std::optional<bool> overwrite;
  std::optional<bool> check;
};

/// The settings that a training run saves in its record, so that it can be resumed.
struct TrainingSettings : PairSettings {
  std::optional<std::string> name;
  std::optional<int> train_steps;
  std::optional<int> batch;
  std::optional<std::string> optimiser;
  std::optional<std::string> loss;
  std::optional<double> learning_rate;
  std::optional<std::string> lr_schedule;
  std::optional<double> dropout;
  std::optional<uint64_t> seed;
  std::optional<int> log_every;
  std::optional<int> save_every;
};

/// Trains an adapter. Given a VAE, it first makes the pairs.
struct TrainRequest : TrainingSettings, EngineSettings {
  std::optional<std::string> output;
  std::optional<bool> resume;
  std::optional<bool> check;
};

/// Every request type. A new one gets its settings by being listed here.
using AnyRequest = std::variant<Request, BatchRequest, VaryRequest, EnlargeRequest, UpscaleRequest,
                                EmbedRequest, CompileRequest, TuneRequest, QuantizeRequest,
                                PreprocessRequest, SelectRequest, PairsRequest, TrainRequest>;

/// An empty request of the type that a job takes, by the job's name in a preset or in the protocol.
/// Throws InputError.
AnyRequest request_for_job(std::string_view job);

}  // namespace overpaint
