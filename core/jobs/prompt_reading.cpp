#include "jobs/prompt_reading.h"

#include "models/clip_encoder.h"
#include "text/chunks.h"
#include "text/qwen_tokenizer.h"

namespace overpaint {
namespace {

reply::ParsedPrompt describe_prompt(const Prompt& prompt, const std::vector<Chunk>& chunks) {
  reply::ParsedPrompt parsed{
      .phrases = phrases_of(prompt), .warnings = prompt.warnings, .chunks = std::ssize(chunks)};
  for (const Chunk& chunk : chunks) parsed.tokens += std::ssize(chunk.ids);
  for (const LoraChoice& lora : prompt.loras) parsed.loras.push_back({lora.name, lora.unet_weight});
  return parsed;
}

reply::ParsedPrompt read_one_prompt(const std::string& text, bool plain) {
  constexpr size_t kChunkLength = 75;
  const Tokenizer& tokenizer = clip_tokenizer();
  if (plain) return describe_prompt({{{text}}}, {{tokenizer.encode(text), {}}});
  const Prompt prompt = parse_prompt(text);
  return describe_prompt(prompt, cut_into_chunks(prompt.phrases, tokenizer, {}, kChunkLength));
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

reply::ParsedPrompts read_prompts_as_text(const Request& request) {
  const auto read = [&](const std::string& text) {
    const Prompt prompt =
        request.prompt_syntax == "plain" ? Prompt{{{text}}} : parse_lora_tags(text);
    return describe_prompt(prompt,
                           {{QwenTokenizer::built_in().encode(prompt.phrases.front().text), {}}});
  };
  return {read(request.prompt.value_or("")), read(request.negative.value_or(""))};
}

}  // namespace overpaint
