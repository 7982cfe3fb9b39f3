#include "cli/workers.h"

#include <QProcess>
#include <list>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/system.h"
#include "batch/shard.h"
#include "jobs/doctor.h"

namespace overpaint {

void take_launcher_variables(std::optional<std::string>& shard,
                             std::optional<std::string>& device) {
  if (!shard && qEnvironmentVariableIsSet("RANK") && qEnvironmentVariableIsSet("WORLD_SIZE")) {
    shard = (qgetenv("RANK") + "/" + qgetenv("WORLD_SIZE")).toStdString();
  }
  const char* variable = qEnvironmentVariableIsSet("LOCAL_RANK") ? "LOCAL_RANK" : "SLURM_LOCALID";
  if (!qEnvironmentVariableIsSet(variable) || device.value_or("cuda") != "cuda") return;
  // Slurm may show each task only its own card, and a launcher may start more workers than cards.
  const Texts cards = usable_cards();
  if (!cards.empty())
    device = cards[static_cast<unsigned>(qEnvironmentVariableIntValue(variable)) % cards.size()];
}

Texts embed_call(const EmbedRequest& request) {
  Texts words{"embed"};
  const Json settings = settings_to_json(request);
  for (const auto& [name, values] : settings.items()) {
    for (const Json& value : values) {
      if (value == false) continue;
      words.push_back(value == true ? "--" + name : str("--", name, "=", bare_text(value)));
    }
  }
  return words;
}

void run_on_every_card(const EmbedRequest& request, Console& console) {
  const Texts cards = usable_cards();
  if (cards.empty())
    throw InputError("There is no card to start workers on; overpaint doctor says why.");
  const Shard whole = Shard::parse(request.shard);
  std::list<QProcess> workers;
  for (const std::string& card : cards) {
    EmbedRequest own = request;
    own.device = card;
    own.shard = Shard{whole.index + whole.count * static_cast<int>(workers.size()),
                      whole.count * static_cast<int>(cards.size())}
                    .text();
    QStringList arguments;
    for (const std::string& word : embed_call(own)) arguments.append(QString::fromStdString(word));
    QProcess& worker = workers.emplace_back();
    worker.setProcessChannelMode(QProcess::MergedChannels);
    worker.setChildProcessModifier(die_with_parent);
    worker.start(QString::fromStdString(executable_path()), arguments);
  }
  for (bool any_runs = true; std::exchange(any_runs, false);) {
    throw_if_cancelled(console.stop());
    for (auto card = cards.begin(); QProcess & worker : workers) {
      worker.waitForFinished(50);
      any_runs |= worker.state() != QProcess::NotRunning;
      while (worker.canReadLine())
        console.print(*card + ": " + worker.readLine().trimmed().toStdString());
      ++card;
    }
  }
}

}  // namespace overpaint
