#include "pages/batch/batch_page.h"

#include <QStyledItemDelegate>
#include <QTableView>

#include "pages/batch/axis_row.h"
#include "pages/batch/grid_model.h"
#include "state/background.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/fields/form.h"
#include "widgets/parts.h"
#include "widgets/preset_menu.h"

namespace overpaint {
namespace {

class CaptionBelow : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    option->decorationPosition = QStyleOptionViewItem::Top;
    option->decorationAlignment = option->displayAlignment = Qt::AlignCenter;
  }
};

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
      grid_(new GridModel(this)),
      view_(make_widget<QTableView>("batch_grid")) {
  view_->setModel(grid_);
  view_->setItemDelegate(new CaptionBelow(view_));
  view_->setSelectionMode(QAbstractItemView::NoSelection);
  view_->setTabKeyNavigation(false);
  view_->setFrameShape(QFrame::NoFrame);
  view_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  view_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  view_->horizontalHeader()->setDefaultSectionSize(GridModel::kSide + 12);
  view_->verticalHeader()->setDefaultSectionSize(GridModel::kSide + 26);
  QLayout* right = column_of({errors_, {view_, 1}, notices_, progress_});
  install_layout(this, row_of({make_form(), Gap{10}, {right, 1}}), kPageMargins);

  count_timer_.setSingleShot(true);
  count_timer_.setInterval(200);
  connect(&count_timer_, &QTimer::timeout, this, &BatchPage::count_pictures);
  connect(&session, &Session::described, this, &BatchPage::show_applicable);
  connect(&session.queue, &Queue::changed, this, &BatchPage::show_progress);
  connect(session.runner, &QueueRunner::picture_done, this, [this](qint64 id, int64_t item) {
    if (id == shown_job_) grid_->refresh(item);
  });
  connect(session.runner, &QueueRunner::noticed, this, [this](qint64 id, const QString& text) {
    if (id == shown_job_) notices_->say(text);
  });
  apply_preset({});
  show_progress();
}

QWidget* BatchPage::make_form() {
  form_ = new Form("batch_");
  form_->setFixedWidth(fontMetrics().averageCharWidth() * 72);
  source_ = button("batch_source", "", tr("Start from the Paint page's settings, or from a preset"),
                   [] {});
  auto* presets = new PresetMenu(source_, tr("The Paint page"), [this] { return preset(); });
  source_->setMenu(presets);
  connect(presets, &PresetMenu::chosen, this, &BatchPage::apply_preset);
  connect(presets, &PresetMenu::failed, errors_, &Banner::say);
  QPushButton* sample =
      button("batch_sample", tr("Try a sample"), tr("A grid of strength by guidance"),
             [presets] { presets->load(resource_folder() / "presets/strength-by-guidance.yaml"); });
  form_->rows->addRow(tr("Start from"), row_of({source_, sample}));
  form_->rows->addRow("", description_);
  form_->add_path("image", tr("Pictures"), tr("As there, or a file or folder"), PathEditor::Either);
  form_->add_path("prompt-file", tr("Prompts"), tr("As there, or a file of them"),
                  PathEditor::File);
  form_->add("caption-suffix", tr("Captions"), tr("None, or a suffix such as .txt"));
  form_->add("mask-suffix", tr("Masks"), tr("None, or a suffix such as _mask.png"));
  for (int number = 1; number <= 3; ++number) {
    rows_.append(new AxisRow(number));
    form_->rows->addRow(number == 1 ? tr("Sweep") : tr("and"), rows_.back());
    connect(rows_.back(), &AxisRow::changed, &count_timer_, qOverload<>(&QTimer::start));
  }
  form_->add_path("output", tr("Output"), tr("A new folder in the gallery's"), PathEditor::Folder);
  connect(form_, &Form::changed, &count_timer_, qOverload<>(&QTimer::start));
  queue_button_ = button("queue_batch", tr("Add to the queue"),
                         tr("Fix its seeds and names, and make its pictures in the background"),
                         [this] { add_to_queue(); });
  queue_button_->setProperty("primary", true);
  form_->rows->addRow("", count_);
  form_->rows->addRow("", queue_button_);
  return form_;
}

void BatchPage::apply_preset(const std::optional<Preset>& preset) {
  base_ = preset;
  errors_->clear();
  source_->setText(preset ? text_of(preset->name).replace("&", "&&") : tr("The Paint page"));
  description_->setText(preset ? text_of(preset->description)
                               : tr("Its model, prompt, settings and canvas."));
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
    return count_->setText(tr("This preset is a job of its own kind: %1.").arg(text_of(made.job)));
  in_background(
      this, [made] { return Batch(made).size(); },
      [this](int64_t size) { count_->setText(text_of(counted(size, "picture"))); },
      [this](const QString& cause) { count_->setText(cause); }, serial_pool());
} catch (const Error& error) {
  count_->setText(error.what());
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
  grid_->set_batch(batch);
  for (QHeaderView* header : {view_->horizontalHeader(), view_->verticalHeader()})
    header->setVisible(batch && batch->preset().axes.size() > 1);
  show_progress();
}

void BatchPage::show_progress() {
  const QueuedJob* job = session_.queue.find(shown_job_);
  progress_->setText(job ? job->summary() : tr("The pictures fill in here as they are made."));
}

}  // namespace overpaint
