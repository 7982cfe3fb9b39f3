#pragma once

#include "models/model.h"
#include "text/prompt.h"

namespace overpaint {

/// Finds a LoRA and lists its tensors. Throws InputError if the file is no LoRA.
WeightSource open_lora(const std::string& name, const Model& model, Observer& observer);

/// Makes the model's tensors read with the LoRA's changes added, and gives the model a few-step
/// LoRA's defaults. No weights are read here. If any change does not fit, or none applies, it
/// throws InputError and leaves the model half changed.
void apply_lora(Model& model, const WeightSource& file, const LoraChoice& choice,
                Observer& observer);

}  // namespace overpaint
