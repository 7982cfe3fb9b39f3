// A libFuzzer target for the parser that the variable FUZZED_PARSER names; ./dev fuzz runs each.
#include "parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace overpaint;
  static const std::string parser = std::getenv("FUZZED_PARSER");
  const std::string_view bytes(data, size);
  if (parser == "safetensors") parsers::safetensors(bytes);
  if (parser == "pickle") parsers::pickle(bytes);
  if (parser == "prompt") parsers::prompt(bytes);
  if (parser == "graph") parsers::graph(bytes);
  return 0;
}
