#include "widgets/preset_menu.h"

#include "base/errors.h"
#include "batch/recipe_preset.h"
#include "widgets/parts.h"
#include "widgets/save_dialog.h"

namespace overpaint {

QString preset_title(const std::string& name) {
  return capitalised(text_of(name).replace('-', ' ').replace('_', ' ').replace("sdxl", "SDXL"));
}

bool is_for_painting(const Preset& preset) {
  const auto names_files = [&](const Setting& setting) {
    return preset.settings.contains(setting.name) &&
           (setting.scope == Scope::Job || setting.holds<PictureFile>());
  };
  return preset.job == "generate" && preset.axes.empty() &&
         std::ranges::none_of(all_settings(), names_files);
}

PresetMenu::PresetMenu(QWidget* parent, QString no_preset, std::function<Preset()> present)
    : QMenu(parent), no_preset_(std::move(no_preset)), present_(std::move(present)) {
  setObjectName(parent->objectName() + "_menu");
  setToolTipsVisible(true);
  connect(this, &QMenu::aboutToShow, this, &PresetMenu::fill);
}

void PresetMenu::fill() {
  clear();
  if (!no_preset_.isEmpty()) addAction(no_preset_, this, [this] { Q_EMIT chosen({}); });
  addSeparator();
  for (const fs::path& file : listed_presets()) {
    Preset preset{file.stem().string()};
    try {
      preset = load_preset(file);
    } catch (const InputError& error) {
      // A faulty preset is listed, so that choosing it says what is wrong.
      preset.description = error.what();
    }
    if (lists_only_painting && !is_for_painting(preset)) continue;
    QAction* entry =
        addAction(without_mnemonic(preset_title(preset.name)), this, [this, file] { load(file); });
    if (!preset.description.empty()) entry->setToolTip(plain_tooltip(text_of(preset.description)));
    entry->setCheckable(true);
    entry->setChecked(preset.name == active);
  }
  addSeparator();
  addAction(tr("Open…"), this, [this] {
    choose_path(parentWidget(), tr("Open a preset"), QFileDialog::ExistingFile,
                [this](const QString& path) { load(path.toStdString()); });
  });
  addAction(tr("Save as a preset…"), this, &PresetMenu::save);
}

void PresetMenu::load(const fs::path& file) try {
  const Preset preset = expand_recipe(load_preset(file));
  Q_EMIT chosen(preset);
  if (!preset.notices.empty()) Q_EMIT failed(text_of(join(preset.notices, " ")));
} catch (const InputError& error) {
  Q_EMIT failed(error.what());
}

void PresetMenu::save() try {
  const std::string yaml = preset_yaml(present_());
  make_folder(own_preset_folder());
  ask_where_to_save(parentWidget(), tr("Save as a preset"), text_of(own_preset_folder().string()),
                    tr("Presets (*.yaml)"), [this, yaml](const QString& path) {
                      try {
                        write_file(path.toStdString(), yaml);
                      } catch (const Error& error) {
                        Q_EMIT failed(error.what());
                      }
                    });
} catch (const Error& error) {
  Q_EMIT failed(error.what());
}

}  // namespace overpaint
