#include "jobs/prompt_reading.h"

#include "models/clip_encoder.h"
#include "text/chunks.h"

namespace overpaint {
namespace {

reply::ParsedPrompt read_one_prompt(const std::string& text, bool plain) {
  constexpr size_t kChunkLength = 75;
  const Tokenizer& tokenizer = clip_tokenizer();
  const Prompt prompt = plain ? Prompt{{{text}}} : parse_prompt(text);
  const std::vector<Chunk> chunks =
      plain ? std::vector<Chunk>{{tokenizer.encode(text), {}}}
            : cut_into_chunks(prompt.phrases, tokenizer, {}, kChunkLength);
  reply::ParsedPrompt parsed{
      .phrases = phrases_of(prompt), .warnings = prompt.warnings, .chunks = std::ssize(chunks)};
  for (const Chunk& chunk : chunks) parsed.tokens += std::ssize(chunk.ids);
  for (const LoraChoice& lora : prompt.loras) parsed.loras.push_back({lora.name, lora.unet_weight});
  return parsed;
}

}  // namespace

std::vector<reply::Phrase> phrases_of(const Prompt& prompt) {
  std::vector<reply::Phrase> phrases;
  phrases.reserve(prompt.phrases.size());
  for (const auto& [text, weight, is_break] : prompt.phrases)
    phrases.push_back({text, weight, is_break});
  return phrases;
}

reply::ParsedPrompts read_prompts(const Request& request) {
  const bool plain = request.prompt_syntax == "plain";
  return {read_one_prompt(request.prompt.value_or(""), plain),
          read_one_prompt(request.negative.value_or(""), plain)};
}

}  // namespace overpaint
