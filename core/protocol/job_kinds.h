// Every kind of job in docs/protocol.md, with the types of its request and its reply.
#pragma once

#include "protocol/reply_json.h"
#include "settings/job_requests.h"

namespace overpaint {

template <class RequestBody, class ReplyBody>
struct JobKind {
  using Body = RequestBody;
  using Reply = ReplyBody;
  const char* name;

  Message message(const Body& body) const {
    if constexpr (reply::HasFields<Body>) {
      Message plain{name};
      reply::to_json(plain.body, body);
      return plain;
    } else {
      return request_message(name, 0, body);
    }
  }
};

namespace jobs {

struct MemoryAction {
  Request settings = {};
  /// The action is load, unload, pin or unpin. An empty component means all of them.
  std::string action = {}, component = {};
  OVERPAINT_JSON_FIELDS(settings, action, component)
};

struct Repainting {
  Request settings = {};
  /// The size of the input picture.
  int width = 0, height = 0;
  OVERPAINT_JSON_FIELDS(settings, width, height)
};

struct GraphFolder {
  std::string folder = {};
  OVERPAINT_JSON_FIELDS(folder)
};

struct FolderChange {
  std::optional<std::string> add = {}, remove = {};
  /// How long new files may be read for; as long as they take if unset.
  std::optional<double> seconds = {};
  OVERPAINT_JSON_FIELDS(add, remove, seconds)
};

struct HubModel {
  std::string name = {};
  bool update = false;
  OVERPAINT_JSON_FIELDS(name, update)
};

struct ModelSource {
  std::string source = {};
  OVERPAINT_JSON_FIELDS(source)
};

constexpr JobKind<Request, reply::Generation> kGenerate{"generate"};
constexpr JobKind<Request, reply::Description> kDescribe{"describe"};
constexpr JobKind<Repainting, reply::FirstStep> kFirstStep{"first_step"};
constexpr JobKind<Request, reply::Weights> kWeights{"weights"};
constexpr JobKind<Request, reply::ParsedPrompts> kReadPrompts{"read_prompts"};
constexpr JobKind<Request, reply::ParsedPrompts> kReadPromptsAsText{"read_prompts_as_text"};
constexpr JobKind<EmbedRequest, reply::Embedding> kEmbed{"embed"};
constexpr JobKind<TrainRequest, reply::Training> kTrain{"train"};
constexpr JobKind<TuneRequest, reply::Tuning> kTune{"tune"};
constexpr JobKind<QuantizeRequest, reply::Quantisation> kQuantize{"quantize"};
constexpr JobKind<PreprocessRequest, reply::Hint> kPreprocess{"preprocess"};
constexpr JobKind<SelectRequest, reply::Selection> kSelect{"select"};
constexpr JobKind<CompileRequest, reply::Graphs> kCompileGraphs{"compile_graphs"};
constexpr JobKind<GraphFolder, reply::Graphs> kSaveGraphs{"save_graphs"};
constexpr JobKind<Request, reply::Graphs> kLoadGraphs{"load_graphs"};
constexpr JobKind<MemoryAction, reply::Empty> kMemory{"memory"};
constexpr JobKind<reply::Empty, reply::Catalogue> kCatalogue{"catalogue"};
constexpr JobKind<FolderChange, reply::Library> kLibrary{"library"};
constexpr JobKind<HubModel, reply::Pull> kPull{"pull"};
constexpr JobKind<ModelSource, reply::Thumbnail> kThumbnail{"thumbnail"};

}  // namespace jobs
}  // namespace overpaint
