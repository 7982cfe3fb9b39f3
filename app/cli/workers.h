// Spreads a job over cards, and over the processes of a launcher such as torchrun.
#pragma once

#include "cli/console.h"
#include "settings/settings.h"

namespace overpaint {

/// Sets the shard from RANK and WORLD_SIZE, and the card from LOCAL_RANK or SLURM_LOCALID, where
/// the request leaves them open.
void take_launcher_variables(std::optional<std::string>& shard, std::optional<std::string>& device);

/// The command and flags that run the request.
Texts embed_call(const EmbedRequest& request);

/// Runs this program as a worker on each card, each on its own part of the request's shard, and
/// waits for them all.
void run_on_every_card(const EmbedRequest& request, Console& console);

}  // namespace overpaint
