#include "pages/settings/settings_page.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "base/errors.h"
#include "state/session.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/fields/form.h"
#include "widgets/fields/number_editor.h"
#include "widgets/fields/path_editor.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

namespace overpaint {

SettingsPage::SettingsPage(Session& session)
    : theme_action(checkable(make_action(this, "theme", tr("&Light theme"), {"Ctrl+Shift+T"},
                                         tr("Switch between the dark theme and the light")))),
      session_(session),
      report_(new JobReport("settings")) {
  auto* form = new Form("usual_");
  form->setFixedWidth(fontMetrics().averageCharWidth() * 105);
  form->rows->setVerticalSpacing(7);
  form->add_heading(tr("Folders"));
  add_folders(*form->rows);
  add_engine(*form);
  form->add_heading(tr("Variations and enlarging"));
  add_results(*form->rows);
  form->add_heading(tr("Plug-ins"));
  add_api(*form->rows);
  form->add_heading(tr("Appearance"));
  auto* light = make_widget<QCheckBox>("light", theme_action->toolTip());
  light->setText(tr("Light"));
  light->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  form->rows->addRow(tr("Theme"), light);
  theme_action->setChecked(session.preferences.is_light());
  light->setChecked(session.preferences.is_light());
  connect(light, &QCheckBox::toggled, theme_action, &QAction::setChecked);
  connect(theme_action, &QAction::toggled, this, [this, light](bool is_light) {
    light->setChecked(is_light);
    session_.preferences.set_light(is_light);
    apply_theme(is_light);
  });

  QScrollArea* scroller = scroll_area(form);
  scroller->setAlignment(Qt::AlignHCenter);
  install_layout(this, column_of({{scroller, 1}, report_}), {14, 18, 14, 12});
  report_->float_banners(this, scroller);
}

void SettingsPage::add_folders(QFormLayout& rows) {
  QLineEdit* gallery = line_edit(
      "gallery_folder", tr("Where new results are kept; earlier ones stay where they are"));
  gallery->setText(session_.preferences.gallery_folder());
  gallery->setReadOnly(true);
  const auto take = [this, gallery](const QString& folder) {
    if (!QFileInfo(folder).isWritable())
      return report_->errors->say(
          tr("Nothing can be written in %1: choose another folder.").arg(folder));
    session_.preferences.set_gallery_folder(folder);
    gallery->setText(folder);
  };
  rows.addRow(
      tr("Gallery"),
      row_of({gallery, button("choose_gallery", tr("Choose…"), gallery->toolTip(), [this, take] {
                choose_path(this, tr("Keep results in"), QFileDialog::Directory, take);
              })}));
  QLineEdit* models =
      line_edit("model_folders",
                tr("The folders whose models are used in place; the Models page removes them"),
                tr("Only the Hugging Face cache"));
  models->setReadOnly(true);
  connect(&session_.library, &LibraryModel::modelReset, this,
          [this, models] { models->setText(session_.library.folders().join(", ")); });
  rows.addRow(tr("Models"), row_of({models, button("add_model_folder", tr("Add…"),
                                                   tr("Use a folder's models where they are"),
                                                   [this] { Q_EMIT model_folder_requested(); })}));
}

void SettingsPage::add_engine(Form& form) {
  form.add_heading(tr("Device and memory"));
  form.add_group(FormGroup::Hardware, tr("Automatic"),
                 {{"threads", tr("One for each core")},
                  {"memory-limit", tr("None, or an amount such as 6GB")},
                  {"idle-unload", tr("Never")}});

  const auto show_stored = [this, &form] {
    form.set_values(settings_to_json(session_.preferences.engine_settings()));
  };
  show_stored();
  connect(&session_, &Session::engine_settings_changed, this, show_stored);
  connect(&form, &Form::committed, this, [this, &form] { store_engine_settings(form); });

  QLineEdit* command = line_edit(
      "engine_command", tr("Any command that starts an engine, here or on another machine"),
      tr("Built in. For another machine: ssh gpu-box overpaint engine"));
  command->setText(session_.preferences.typed_engine_command());
  const auto restart = [this, command] {
    session_.preferences.set_engine_command(command->text().trimmed());
    session_.replace_engine(session_.preferences.engine_command());
    report_->follow(session_.library.refresh());
  };
  connect(command, &QLineEdit::returnPressed, this, restart);
  form.rows->addRow(tr("Engine command"),
                    row_of({command, button("restart_engine", tr("Restart"),
                                            tr("Start a new engine with this command"), restart)}));
}

void SettingsPage::add_results(QFormLayout& rows) {
  const NumberPreference& variation = kVariationStrength;
  auto* editor =
      new NumberEditor({variation.name, {}, {}, variation.help, variation.least, variation.most},
                       variation.most, 0.01, session_.preferences.number(variation));
  connect(editor, &Editor::changed, this, [editor, this] {
    session_.preferences.set_number(kVariationStrength.name, editor->number());
  });
  editor->field()->setAccessibleName(tr("Variations differ by"));
  rows.addRow(tr("Variations differ by"), editor);
  auto* model =
      new PathEditor({"upscaling_model",
                      {},
                      {},
                      "The model that enlarges four times: a folder or a Hugging Face name"},
                     kUpscalingModel, PathEditor::Folder, PathEditor::OrName);
  model->set_value(session_.preferences.upscaling_model().toStdString());
  connect(model, &Editor::changed, this, [model, this] {
    session_.preferences.set_upscaling_model(
        model->value().is_string() ? text_of(model->value().get<std::string>()) : "");
  });
  rows.addRow(tr("Upscaling model"), model);
}

void SettingsPage::add_api(QFormLayout& rows) {
  auto* serves = make_widget<QCheckBox>(
      "serve_api", tr("Let plug-ins and scripts on this machine paint with the open model"));
  serves->setText(tr("Serve A1111's and OpenAI's APIs on port"));
  serves->setChecked(session_.preferences.serves_api());
  auto* port = make_widget<QSpinBox>("api_port", tr("The port that plug-ins connect to"));
  port->setRange(0, 65535);
  port->setSpecialValueText(tr("Any free one"));
  port->setKeyboardTracking(false);
  port->setValue(session_.preferences.api_port());
  port->setAccessibleName(tr("Port"));
  auto* address = new QLabel;
  address->setObjectName("api_address");
  address->setTextFormat(Qt::PlainText);
  address->setTextInteractionFlags(Qt::TextSelectableByMouse);
  const auto follow = [this, address] {
    try {
      session_.api.follow_preferences();
      address->setText(session_.api.url());
    } catch (const InputError& error) {
      address->setText(tr("Not running"));
      report_->errors->say(error.what());
    }
  };
  const auto store = [this, serves, port, follow] {
    session_.preferences.set_api(serves->isChecked(), port->value());
    follow();
  };
  connect(serves, &QCheckBox::toggled, this, store);
  connect(port, &QSpinBox::valueChanged, this, store);
  rows.addRow(tr("HTTP API"), row_of({serves, port, {address, 1}}));
  follow();
}

void SettingsPage::store_engine_settings(const Form& form) try {
  if (!form.problem().isEmpty()) return;
  const Request stored = session_.preferences.engine_settings();
  Request settings = settings_from_json(form.values());
  settings.graph_cache = stored.graph_cache;
  if (settings_to_json(settings) != settings_to_json(stored))
    report_->follow(session_.set_engine_settings(settings));
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

}  // namespace overpaint
