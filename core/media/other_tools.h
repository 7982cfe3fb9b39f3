// Reads the generation settings of tools that do not write A1111's "parameters" text.
#pragma once

#include "base/config.h"
#include "media/provenance.h"

namespace overpaint {

/// Reads the JSON of ComfyUI, Fooocus, InvokeAI, NovelAI or SwarmUI, recognised by its keys. The
/// result's tool is empty for any other JSON. `description` is the PNG's "Description" text, where
/// NovelAI stores the prompt. Throws InputError unless `json` is a JSON object.
Provenance read_json_settings(const std::string& json, const std::string& description);

/// Reads a ComfyUI graph in its API format. If it has several samplers, the last one counts.
Provenance read_comfyui(const Config& nodes);

/// Reads the "Dream" command line that early InvokeAI versions recorded.
Provenance read_dream(const std::string& command);

}  // namespace overpaint
