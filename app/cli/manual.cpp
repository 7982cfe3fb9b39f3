#include "cli/manual.h"

#include <CLI/CLI.hpp>

#include "base/strings.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

using Commands = std::vector<std::pair<std::string, const CLI::App*>>;

/// The command and all below it, each with the words that call it.
Commands commands_from(const CLI::App& command, const std::string& words) {
  Commands all{{words, &command}};
  for (const CLI::App* child : command.get_subcommands({})) {
    std::ranges::move(commands_from(*child, str(words, " ", child->get_name())),
                      std::back_inserter(all));
  }
  return all;
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return escaped;
}

/// The commands that have the setting as a flag or as an argument.
std::string commands_with(const Setting& setting, const Commands& commands) {
  Texts names;
  for (const auto& [words, command] : commands) {
    const auto is_this = [&](const CLI::Option* option) {
      return option->get_description() == setting.help;
    };
    if (!command->get_options(is_this).empty()) names.push_back(words.substr(1));
  }
  return join(names, ", ");
}

std::string table_row(const std::string& name, const Setting& setting,
                      const std::string& commands) {
  std::string values = setting.holds<bool>() ? "true|false" : placeholder(setting);
  values.resize(std::min(values.size(), values.find(" [")));
  while (replace_first(values, "|", "`, `")) continue;
  std::string help(setting.help);
  while (replace_first(help, "<", "&lt;") || replace_first(help, "|", "&#124;")) continue;
  return str("| `", name, "` | ", setting.label.title, " | `", values, "` | ", help, " | ",
             commands, " |\n");
}

}  // namespace

std::string placeholder(const Setting& setting) {
  if (!setting.choices.empty()) return join(setting.choices, "|");
  if (!setting.fields.empty()) {
    std::string words = placeholder(setting.fields.front());
    if (setting.fields.front().path != PathKind::None) words = "FILE";
    for (const Setting& field : std::span(setting.fields).subspan(1))
      words += str(" [", field.name, "=", placeholder(field), "]");
    return words;
  }
  if (setting.holds<PictureFile>()) return "FILE";
  if (setting.holds<PictureFiles>()) return "FILE...";
  if (setting.holds<Size>()) return "WxH";
  if (setting.holds<Bytes>()) return "SIZE";
  if (setting.holds<std::string>() || setting.holds<Texts>()) return "TEXT";
  return setting.holds<uint64_t>() ? "N" : str(setting.least, "..", setting.most);
}

std::string settings_reference(const CLI::App& app) {
  std::string page = R"(# Settings

Each setting is the flag `--NAME` of the commands beside it, and the key `NAME` in a [preset](presets.md) and in
the [protocol](protocol.md). A name with a dot is a [field of a record](command-line.md#records). Most defaults
depend on the model, and [the command line](command-line.md#generate) lists them.

`overpaint manual settings` writes this page from the settings' declarations.
)";
  const Commands commands = commands_from(app, "");
  for (const auto& [scope, title] : {std::pair(Scope::Picture, "The picture"),
                                     {Scope::Model, "The model"},
                                     {Scope::Addition, "Additions to the model"},
                                     {Scope::Engine, "The engine"},
                                     {Scope::Job, "Jobs"}}) {
    page += str("\n## ", title, "\n\n| Name | In the studio | Value | Meaning | Commands |\n",
                "|---|---|---|---|---|\n");
    for (const Setting& setting : all_settings()) {
      if (setting.scope != scope) continue;
      page += table_row(std::string(setting.name), setting, commands_with(setting, commands));
      for (const Setting& field : setting.fields)
        page += table_row(str(setting.name, ".", field.name), field, "");
    }
  }
  return page;
}

std::string man_page(const CLI::App& app) {
  std::string page = R"(.TH OVERPAINT 1 "" "Overpaint )" OVERPAINT_VERSION R"("
.ad l
.SH NAME
overpaint, overpaint-studio \- a studio for diffusion models, and its command line
.SH SYNOPSIS
.B overpaint
.IR command " [" options ]
.br
.B overpaint\-studio
.RB [ \-\-engine
.IR command "] [" "picture or project" ]
.SH COMMANDS
)";
  for (const auto& [words, command] : commands_from(app, "overpaint")) {
    page += str(".SS ", roff(words), "\n", roff(command->get_description()), ".\n");
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr() || option->get_group().empty()) continue;
      std::string value = option->get_expected_min() > 0 ? option->get_type_name() : "";
      while (value.size() > 40 && replace_first(value, "|", ", ")) continue;
      page += str(".TP\n\\fB", roff(option->get_name()), "\\fR ", roff(value), "\n",
                  roff(option->get_description()), ".\n");
    }
  }
  return page + R"(.SH EXIT STATUS
0 if the work was done, 2 if the call or a file was wrong, and 1 for any other failure.
.SH FILES
.TP
.I ~/.config/overpaint
Settings, model folders and your own presets.
.TP
.I ~/.local/share/overpaint
The gallery's index, the queue, unsaved work and tuning files.
.TP
.I ~/.cache/overpaint
What can be made again.
.TP
.I /usr/share/doc/overpaint
The manual.
)";
}

std::string bash_completion(const CLI::App& app) {
  std::string script = "declare -gA _overpaint_words=(\n";
  for (const auto& [words, command] : commands_from(app, "overpaint")) {
    std::vector<std::string> offers;
    for (const CLI::App* child : command->get_subcommands({})) offers.push_back(child->get_name());
    for (const CLI::Option* option : command->get_options()) {
      std::string choices = option->get_type_name();
      std::ranges::replace(choices, '|', ' ');
      for (const std::string& name : option->get_lnames()) {
        offers.push_back(str("--", name));
        if (option->get_expected_min() == 0) continue;
        script += str("  ['", words, " --", name, "']='",
                      contains(option->get_type_name(), "|") ? choices : "", "'\n");
      }
    }
    script += str("  ['", words, "']='", join(offers, " "), "'\n");
  }
  return script + R"sh()

_overpaint() {
  local command=overpaint word offers typed=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == -* || -z ${_overpaint_words["$command $word"]+known} ]] || command+=" $word"
  done
  offers=${_overpaint_words["$command $word"]-${_overpaint_words[$command]}}
  # With nothing to offer, the shell completes file names.
  [[ $typed == -* || $offers != -* ]] || offers=
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$typed")
}
complete -o default -F _overpaint overpaint
)sh";
}

}  // namespace overpaint
