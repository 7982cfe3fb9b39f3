#include "weights/dialects.h"

#include <string_view>

namespace overpaint {
namespace {

void replace_first(std::string& name, std::string_view old_part, std::string_view new_part) {
  if (const size_t at = name.find(old_part); at != std::string::npos) {
    name.replace(at, old_part.size(), new_part);
  }
}

}  // namespace

std::string standard_clip_name(std::string name) {
  replace_first(name, "text_model.", "");
  return name;
}

std::string standard_vae_name(std::string name) {
  replace_first(name, ".query.", ".to_q.");
  replace_first(name, ".key.", ".to_k.");
  replace_first(name, ".value.", ".to_v.");
  replace_first(name, ".proj_attn.", ".to_out.0.");
  return name;
}

}  // namespace overpaint
