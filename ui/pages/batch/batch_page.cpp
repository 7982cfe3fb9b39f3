#include "pages/batch/batch_page.h"

#include <QSlider>

#include "pages/batch/axis_row.h"
#include "pages/batch/grid_view.h"
#include "state/background.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/empty_state.h"
#include "widgets/fields/form.h"
#include "widgets/fold.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"
#include "widgets/preset_menu.h"

namespace overpaint {
namespace {

/// Saves the canvas as files for the batch, so that later edits do not change the batch.
void attach_artwork(Preset& preset, const Artwork& artwork, const fs::path& gallery) {
  const Request pictures = artwork.attached_to({});
  if (pictures.image) preset.set("image", store_input(pictures.image, gallery).string());
  if (pictures.mask) preset.set("mask", store_input(pictures.mask, gallery).string());
}

void attach_references(Preset& preset, const PictureFiles& references, const fs::path& gallery) {
  Json paths;
  for (const PictureFile& reference : references)
    paths.push_back(store_input(reference, gallery).string());
  if (!paths.is_null()) preset.set("reference", paths);
}

bool names_setting(const Preset& preset, const std::string& name) {
  return preset.settings.contains(name) || std::ranges::count(preset.axes, name, &Axis::name) > 0;
}

}  // namespace

BatchPage::BatchPage(Session& session)
    : session_(session),
      description_(muted_paragraph("batch_description")),
      count_(muted_paragraph("batch_count")),
      progress_(caption("batch_progress")),
      errors_(new Banner(Banner::Tone::Error, "batch_errors")),
      notices_(new Banner(Banner::Tone::Notice, "batch_notices")),
      view_(new GridView(session)) {
  QWidget* form = make_form();
  install_layout(this, row_of({form, Gap{10}, {make_grid(), 1}}), kPageMargins);
  new NoticeArea(this, view_, {errors_, notices_});

  count_timer_.setSingleShot(true);
  count_timer_.setInterval(200);
  connect(&count_timer_, &QTimer::timeout, this, &BatchPage::count_pictures);
  connect(&session, &Session::described, this, &BatchPage::show_applicable);
  connect(&session.queue, &Queue::changed, this, &BatchPage::show_progress);
  connect(session.runner, &QueueRunner::picture_done, this, [this](qint64 id, int64_t item) {
    if (id == shown_job_) view_->pictures->refresh(item);
  });
  connect(session.runner, &QueueRunner::noticed, this, [this](qint64 id, const QString& text) {
    if (id == shown_job_) notices_->say(text);
  });
  apply_preset({});
  show_progress();
}

QWidget* BatchPage::make_form() {
  form_ = new Form("batch_");
  form_->add_path("image", tr("Keep as it is"), PathEditor::Either, tr("Pictures"));
  form_->add("caption-suffix", tr("None, or a suffix such as .txt"));
  form_->add("mask-suffix", tr("None, or a suffix such as _mask.png"));
  form_->add_path("prompt-file", tr("None, or one prompt on each line"), PathEditor::File);
  form_->add_path("output", tr("A new folder inside the gallery"), PathEditor::Folder);
  connect(form_, &Form::changed, &count_timer_, qOverload<>(&QTimer::start));
  queue_button_ =
      primary(button("queue_batch", tr("Add to the queue"),
                     tr("Fix its seeds and names, and make its pictures in the background"),
                     [this] { add_to_queue(); }));
  QWidget* files = new Fold("batch_fold", tr("Many input files, and the output folder"), form_,
                            session_.preferences);
  QLayout* steps = column_of({card(make_source()), make_sweeps(), files, nullptr});
  steps->setSpacing(10);
  QWidget* pane = install_layout(
      new QWidget, column_of({{scroll_area(install_layout(new QWidget, steps, {0, 0, 4, 0})), 1},
                              count_,
                              queue_button_}));
  pane->setFixedWidth(fontMetrics().averageCharWidth() * 64);
  return pane;
}

QLayout* BatchPage::make_source() {
  source_ = button("batch_source", "", tr("Start from the Paint page's settings, or from a preset"),
                   [] {});
  presets_ = new PresetMenu(source_, tr("The Paint page"), [this] { return preset(); });
  source_->setMenu(presets_);
  connect(presets_, &PresetMenu::chosen, this, &BatchPage::apply_preset);
  connect(presets_, &PresetMenu::failed, errors_, &Banner::say);
  return column_of({row_of({heading(tr("Start from")), {source_, 1}}), description_});
}

QWidget* BatchPage::make_sweeps() {
  auto* rows = new QFormLayout;
  rows->addRow(heading(tr("Try several values")));
  for (int number = 1; number <= 3; ++number) {
    rows_.append(new AxisRow(number));
    rows->addRow(number == 1 ? tr("Vary") : tr("and"), rows_.back());
  }
  const auto show_rows = [this, rows] {
    rows->setRowVisible(rows_[2], rows_[1]->has_setting() || rows_[2]->has_setting());
    count_timer_.start();
  };
  for (AxisRow* row : std::as_const(rows_)) connect(row, &AxisRow::changed, this, show_rows);
  return card(rows);
}

QLayout* BatchPage::make_grid() {
  const auto load_sample = [this] {
    presets_->load(resource_folder() / "presets/strength-by-guidance.yaml");
  };
  show_while_empty(view_,
                   tr("Choose what to vary, and press Add to the queue. The pictures fill in here: "
                      "with two settings, as rows and columns."),
                   {button("batch_sample", tr("Try a sample"), tr("A grid of strength by guidance"),
                           load_sample)});
  auto* zoom = make_widget<QSlider>(
      "batch_zoom", tr("The size of the pictures. Ctrl and the wheel change it too"));
  zoom->setOrientation(Qt::Horizontal);
  zoom->setRange(10, 50);
  zoom->setFixedWidth(110);
  connect(zoom, &QSlider::valueChanged, this,
          [this](int tenths) { view_->set_zoom(tenths / 10.0); });
  connect(view_, &GridView::zoom_requested, zoom,
          [zoom](int steps) { zoom->setValue(zoom->value() + 2 * steps); });
  connect(view_, &GridView::failed, errors_, &Banner::say);
  QWidget* tools = install_layout(
      new QWidget,
      row_of({button("batch_view", tr("View large"), tr("Show the chosen picture in a large view"),
                     [this] { view_->open_current(); }),
              button("batch_send", tr("Send to Paint"), tr("Put the chosen picture on the canvas"),
                     [this] { view_->send_current_to_paint(); }),
              Gap{8}, new QLabel(tr("Zoom")), zoom}));
  tools->setEnabled(false);
  connect(view_->pictures, &GridModel::modelReset, tools,
          [this, tools] { tools->setEnabled(view_->pictures->rowCount() > 0); });
  return column_of({{view_, 1}, row_of({{progress_, 1}, tools})});
}

void BatchPage::apply_preset(const std::optional<Preset>& preset) {
  base_ = preset;
  errors_->clear();
  presets_->active = preset ? preset->name : "";
  source_->setText(preset ? without_mnemonic(preset_title(preset->name)) : tr("The Paint page"));
  description_->setText(
      preset
          ? text_of(preset->description)
          : tr("Every picture takes the model, prompt, settings and canvas that Paint has now."));
  for (AxisRow* row : rows_) {
    row->setEnabled(!preset || preset->job == "generate");
    if (const std::string typed = row->typed_setting();
        !typed.empty() && !(preset && names_setting(*preset, typed)))
      continue;
    const auto swept = base_ && row->isEnabled()
                           ? std::ranges::find_if(base_->axes, &Axis::is_swept)
                           : std::vector<Axis>::iterator();
    const bool has_one = base_ && row->isEnabled() && swept != base_->axes.end();
    row->set_axis(has_one ? std::optional(*swept) : std::nullopt);
    if (has_one) base_->axes.erase(swept);
  }
  show_applicable();
}

bool BatchPage::applies(const std::string& setting) const {
  static const std::map<std::string, std::string> sources{
      {"prompt-file", "prompt"}, {"caption-suffix", "prompt"}, {"mask-suffix", "mask"}};
  if (setting == "output" || (base_ && names_setting(*base_, "model"))) return true;
  if (const auto path = FieldPath::parse(setting)) return session_.applies(path->setting);
  return session_.applies(sources.contains(setting) ? sources.at(setting) : setting);
}

void BatchPage::show_applicable() {
  const auto is_shown = std::bind_front(&BatchPage::applies, this);
  form_->show_only(is_shown);
  for (AxisRow* row : rows_) row->offer_only(is_shown);
  count_timer_.start();
}

void BatchPage::showEvent(QShowEvent*) { count_timer_.start(); }

Preset BatchPage::preset() const {
  Preset made =
      base_.value_or(Preset{"batch", "", "generate", settings_to_json(session_.picture_request())});
  if (!base_)
    made.settings.update(controls_for_preset(session_.controls(), session_.gallery.folder()));
  // The Paint page's VAE must not replace the one that the adapter is trained for.
  const Request present =
      made.job == "train" ? session_.preferences.engine_settings() : session_.settings();
  if (!made.settings.contains("model")) {
    const Json usual = settings_to_json(present);
    for (const auto& [name, value] : usual.items()) made.settings.emplace(name, value);
  }
  const bool has_prompt = made.settings.contains("prompt") ||
                          made.settings.contains("prompt-file") ||
                          made.settings.contains("caption-suffix") ||
                          std::ranges::count(made.axes, "prompt", &Axis::name) > 0;
  if (made.job == "generate" && !has_prompt && applies("prompt"))
    made.set("prompt", session_.picture_request().prompt.value_or(""));
  const Json given = form_->shown_values();
  for (const auto& [name, value] : given.items()) {
    check_value(find_setting(name), value);
    made.set(name, value);
  }
  if (given.contains("image")) made.set("mask", {});
  for (const AxisRow* row : rows_) {
    if (!row->isEnabled()) continue;
    if (const std::optional<Axis> axis = row->axis()) made.set_axis(*axis);
  }
  return made;
}

void BatchPage::count_pictures() try {
  if (!isVisible()) return;
  const Preset made = preset();
  if (made.job != "generate")
    return show_count(
        tr("This preset makes no pictures. It runs the job “%1”.").arg(text_of(made.job)), true);
  in_background(
      this, [made] { return Batch(made).size(); },
      [this](int64_t size) {
        show_count(count_text(size, tr("1 picture"), tr("%L1 pictures")), true);
      },
      [this](const QString& cause) { show_count(cause, false); }, serial_pool());
} catch (const Error& error) {
  show_count(error.what(), false);
}

void BatchPage::show_count(const QString& text, bool is_valid) {
  count_->setText(text);
  set_style_property(count_, "problem", is_valid ? QVariant() : true);
  queue_button_->setEnabled(is_valid);
}

void BatchPage::add_to_queue() try {
  errors_->clear();
  Preset made = preset();
  const fs::path gallery = session_.gallery.folder();
  if (!made.settings.contains("output") && made.job != "tune") {
    made.output_root = gallery / "batches";
    made.set(
        "output",
        made.name + QDateTime::currentDateTime().toString("-yyyy-MM-dd-HHmmss-zzz").toStdString());
  }
  if (made.job == "select")
    throw InputError(
        "A preset that selects is for the command line. Here, Paint has the tool Select an "
        "object.");
  if (made.job == "train") made.set("resume", "true");
  if (made.job != "generate") {
    for (const std::string& size :
         made.axes.empty() ? Texts{""} : Texts(made.axes.front().values)) {
      if (!size.empty()) made.set("size", size);
      show_batch(nullptr,
                 session_.runner->add(made.job == "compile" ? "compile_graphs" : made.job,
                                      text_of(made.name + " " + size).trimmed(), made.request()));
    }
    return;
  }
  const auto freeze = [made, gallery, artwork = session_.artwork(),
                       references = base_ ? PictureFiles() : session_.references(),
                       controls = base_ ? ControlSettings() : session_.controls()] {
    Preset whole = made;
    whole.settings.update(controls_with_paths(
        controls, [&](const PictureFile& picture) { return store_input(picture, gallery); }));
    if (!names_setting(whole, "reference")) attach_references(whole, references, gallery);
    if (!names_setting(whole, "image")) attach_artwork(whole, artwork, gallery);
    const auto batch = std::make_shared<const Batch>(whole);
    return std::pair(batch, json_text(batch->freeze()));
  };
  in_background(
      this, freeze,
      [this](const auto& frozen) {
        show_batch(frozen.first, session_.runner->add(*frozen.first, frozen.second));
      },
      [this](const QString& cause) { errors_->say(cause); });
} catch (const Error& error) {
  errors_->say(error.what());
}

void BatchPage::show_job(qint64 id) {
  in_background(
      this,
      [spec = session_.queue.spec_of(id)] {
        return std::make_shared<const Batch>(Batch::thaw(Config::parse(spec, "the queue")));
      },
      [this, id](const std::shared_ptr<const Batch>& batch) { show_batch(batch, id); },
      [this](const QString& cause) { errors_->say(cause); });
}

void BatchPage::show_batch(const std::shared_ptr<const Batch>& batch, qint64 id) {
  shown_job_ = id;
  notices_->clear();
  view_->pictures->set_batch(batch);
  show_progress();
}

void BatchPage::show_progress() {
  const QueuedJob* job = session_.queue.find(shown_job_);
  progress_->setText(job ? job->summary() : "");
}

}  // namespace overpaint
