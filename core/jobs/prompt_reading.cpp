#include "jobs/prompt_reading.h"

#include <nlohmann/json.hpp>

#include "models/clip_encoder.h"
#include "text/chunks.h"

namespace overpaint {
namespace {

Json read_one_prompt(const std::string& text, bool plain) {
  constexpr size_t kChunkLength = 75;
  const Tokenizer& tokenizer = clip_tokenizer();
  const Prompt prompt = plain ? Prompt{{{text}}} : parse_prompt(text);
  const std::vector<Chunk> chunks =
      plain ? std::vector<Chunk>{{tokenizer.encode(text), {}}}
            : cut_into_chunks(prompt.phrases, tokenizer, {}, kChunkLength);
  size_t tokens = 0;
  for (const Chunk& chunk : chunks) tokens += chunk.ids.size();
  Json loras = Json::array();
  for (const LoraChoice& lora : prompt.loras)
    loras.push_back({{"name", lora.name}, {"weight", lora.unet_weight}});
  return {{"phrases", phrases_to_json(prompt)},
          {"loras", loras},
          {"warnings", prompt.warnings},
          {"tokens", tokens},
          {"chunks", chunks.size()}};
}

}  // namespace

Json phrases_to_json(const Prompt& prompt) {
  Json phrases = Json::array();
  for (const auto& [text, weight, is_break] : prompt.phrases) {
    phrases.push_back(is_break ? Json("BREAK") : Json{{"text", text}, {"weight", weight}});
  }
  return phrases;
}

Json read_prompts(const Request& request) {
  const bool plain = request.prompt_syntax == "plain";
  return {{"prompt", read_one_prompt(request.prompt.value_or(""), plain)},
          {"negative", read_one_prompt(request.negative.value_or(""), plain)}};
}

}  // namespace overpaint
