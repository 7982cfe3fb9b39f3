#include "pages/paint/paint_page.h"

#include <QDropEvent>

#include "base/errors.h"
#include "pages/paint/canvas_panel.h"
#include "pages/paint/control_panel.h"
#include "pages/paint/controls.h"
#include "pages/paint/document_files.h"
#include "pages/paint/enlarge_dialog.h"
#include "pages/paint/hint_preview.h"
#include "pages/paint/job_bar.h"
#include "pages/paint/layer_panel.h"
#include "pages/paint/mask_actions.h"
#include "pages/paint/model_opener.h"
#include "pages/paint/model_picker.h"
#include "pages/paint/noise_meter.h"
#include "pages/paint/object_selector.h"
#include "pages/paint/picture_exporter.h"
#include "pages/paint/reference_strip.h"
#include "pages/paint/result_panel.h"
#include "pages/paint/staging.h"
#include "pages/paint/tool_options_bar.h"
#include "settings/controls.h"
#include "settings/recipes.h"
#include "state/forecast.h"
#include "state/generator.h"
#include "state/restoring.h"
#include "state/session.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/banner.h"
#include "widgets/canvas/result_view.h"
#include "widgets/editor_keys.h"
#include "widgets/fields/seed_editor.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"
#include "widgets/preset_menu.h"
#include "widgets/splitter.h"

namespace overpaint {

PaintPage::PaintPage(Session& session, ResultActions& actions)
    : document(new Document),
      notices(new Banner(Banner::Tone::Notice, "notices")),
      errors(new Banner(Banner::Tone::Error, "errors")),
      controls(new Controls(session, *document)),
      job_bar(new JobBar),
      opener(new ModelOpener(session, *controls->model, *errors,
                             [this](Job* job) { return follow(job); })),
      files(new DocumentFiles(session, *document, *controls, *notices, this)),
      canvas(new CanvasPanel(*document, session.preferences,
                             {files->new_text_action, files->open_action, files->paste_action})),
      results(new ResultPanel(session, *document, actions)),
      staging(new Staging(*document, *canvas->canvas, *results, session.preferences)),
      guides(new GuideEditor(*document, this)),
      layers(new LayerPanel(*document, *guides)),
      exporter(new PictureExporter(*document, session.preferences, this)),
      enlarge_picture_action(
          make_action(this, "enlarge_picture", tr("En&large the picture…"), {"Ctrl+Alt+I"},
                      tr("Enlarge the visible layers as one picture, and paint detail into it"),
                      [this] { enlarge_picture(); })),
      session_(session),
      model_defaults_(new Banner(Banner::Tone::Offer, "model_defaults")),
      generator_(new Generator(session.engine, this)),
      objects_(new ObjectSelector(session, *document, this)) {
  lay_out();
  // The document is the last child, so that it outlives the widgets that use it.
  document->setParent(this);
  setAcceptDrops(true);
  connect_document();
  connect_canvas();
  connect_generator();
  connect(&session, &Session::described, this, &PaintPage::apply_description);
  session.picture_request = [this] { return request(); };
  session.artwork = [this] { return document->artwork(); };
  session.references = [this] {
    return session_.applies("reference") ? document->references() : PictureFiles();
  };
  session.controls = [this] {
    ControlSettings applicable = document->controls();
    for (const auto& [name, records] : kControlLists) {
      if (!session_.applies(name)) (applicable.*records).reset();
    }
    return applicable;
  };
  document->set_settings(controls->values());
  update_state();
}

void PaintPage::lay_out() {
  QScrollArea* scroller = scroll_area(controls);
  scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 58);
  job_bar->setFixedWidth(scroller->width());
  QBoxLayout* side = column_of({results, {layers, 1}});
  QWidget* side_pane = install_layout(new QWidget, side);
  QSplitter* panes =
      remembered_splitter("paint_split", session_.preferences, {{canvas, 6}, {side_pane, 5}});
  const auto make_room = [=, this](bool has_view) {
    side->setStretch(0, has_view ? 3 : 0);
    side_pane->setMaximumWidth(has_view ? QWIDGETSIZE_MAX : side_pane->minimumSizeHint().width());
    if (has_view && !panes->restoreState(session_.preferences.layout("paint_split").toByteArray()))
      panes->setSizes({6000, 5000});
  };
  connect(results, &ResultPanel::view_shown, this, make_room);
  make_room(results->view->isVisibleTo(results));
  QLayout* sidebar = column_of({{scroller, 1}, job_bar});
  QLayout* stage = column_of({{panes, 1}, canvas->options});
  install_layout(this, row_of({sidebar, Gap{4}, {stage, 1}}), {14, 8, 14, 8});
  new NoticeArea(this, canvas->canvas,
                 {errors, files->recovery, opener->why_cpu, opener->offer, model_defaults_,
                  objects_->offer, notices});
}

void PaintPage::connect_document() {
  const auto edited = [this] {
    update_state();
    if (job_bar->live_action->isChecked()) live_timer_.start();
  };
  connect(controls, &Controls::changed, this, [this, edited] {
    document->set_settings(controls->values());
    edited();
  });
  connect(document, &Document::artwork_changed, this, edited);
  connect(document, &Document::settings_replaced, this,
          [this] { controls->set_values(Json(document->settings())); });
  connect(document, &Document::busy_changed, this, [this] {
    if (document->is_busy()) errors->clear();
    update_state();
  });
  connect(controls, &Controls::preset_chosen, this, &PaintPage::apply_preset);
  connect(controls, &Controls::failed, errors, &Banner::say);
  connect(controls->noise, &NoiseMeter::answered, this, &PaintPage::update_state);
  connect(controls->references, &ReferenceStrip::failed, errors, &Banner::say);
  connect(controls->references, &ReferenceStrip::edited, this,
          [this](const QString& label, const PictureFiles& pictures) {
            errors->clear();
            document->edit(label, {document->artwork(), {}, {}, pictures});
          });
  connect(document, &Document::references_changed, this,
          [this] { controls->references->set_pictures(document->references()); });
  connect(document, &Document::controls_changed, this, edited);
  connect(controls->control_panel, &ControlPanel::failed, errors, &Banner::say);
  connect(controls->control_panel, &ControlPanel::slow_job_started, this, &PaintPage::follow);
  connect(controls->control_panel->hint, &HintPreview::made, canvas->canvas, &Canvas::set_hint);
  connect(document, &Document::failed, errors, &Banner::say);
}

void PaintPage::connect_canvas() {
  connect(canvas, &CanvasPanel::tool_chosen, this,
          [this](const QString& name) { objects_->set_active(name == "object_tool"); });
  connect(canvas->canvas, &Canvas::object_requested, objects_, &ObjectSelector::select);
  connect(objects_, &ObjectSelector::job_started, this, &PaintPage::follow);
  connect(canvas->mask->remove_action, &QAction::triggered, this, &PaintPage::remove_object);
  connect(controls->control_panel, &ControlPanel::drawing_added, guides, &GuideEditor::open_file);
  connect(exporter, &PictureExporter::notice, notices, &Banner::say);
  connect(exporter, &PictureExporter::failed, errors, &Banner::say);
  connect(layers, &LayerPanel::settings_requested, this, [this](const Json& settings) {
    try {
      document->edit(
          tr("restoring settings"),
          {document->artwork(), restored_values(settings_from_json(settings), controls->values())});
    } catch (const InputError& error) {
      errors->say(error.what());
    }
  });
}

void PaintPage::connect_generator() {
  live_timer_.setSingleShot(true);
  live_timer_.setInterval(200);
  connect(&live_timer_, &QTimer::timeout, this, [this] { generate(true); });
  connect(job_bar->live_action, &QAction::toggled, this, [this](bool live) {
    // With one seed, what changes in the result is what was edited.
    if (live && !controls->seed->lock_action->isChecked()) controls->seed->lock_action->trigger();
    if (live) {
      live_timer_.start();
    } else {
      live_timer_.stop();
    }
  });
  connect(job_bar->generate_action, &QAction::triggered, this, commit_typed_number);
  connect(job_bar->generate_action, &QAction::triggered, this, [this] { generate(false); });
  connect(job_bar->cancel_action, &QAction::triggered, generator_, &Generator::cancel);
  connect(results->vary_action, &QAction::triggered, this, &PaintPage::vary);
  connect(results->enlarge_action, &QAction::triggered, this, &PaintPage::enlarge_result);
  connect(results->upscale_action, &QAction::triggered, this, &PaintPage::upscale);
  connect(generator_, &Generator::busy_changed, this, &PaintPage::update_state);
  connect(generator_, &Generator::busy_changed, this, [this] {
    session_.runner->hold(generator_->is_busy());
    job_bar->set_position("");
  });
  connect(generator_, &Generator::failed, errors, &Banner::say);
  connect(generator_, &Generator::job_started, this, [this](Job* job) {
    connect(follow(job), &Job::notice, notices, &Banner::say);
    staging->follow(job, generator_->placement());
    job_bar->set_position(generator_->position());
  });
  connect(generator_, &Generator::made, this,
          [this](const GeneratedPicture& result, const reply::Stages& stages,
                 const Generator::Origin& origin) {
            remember_speed(session_, result.request, stages);
            results->add(result, stages, origin);
          });
  connect(results->view, &ResultView::failed, errors, &Banner::say);
  connect(results->view, &ResultView::shown, this, [this] {
    if (const auto& shown = results->view->result(); shown && shown->request.seed)
      controls->seed->set_last(*shown->request.seed);
  });
}

void PaintPage::dragEnterEvent(QDragEnterEvent* event) {
  // A picture that is being dragged out must not replace the canvas if the button slips.
  if (event->source() == canvas->canvas || event->source() == results->view) return;
  if (!DocumentFiles::can_take(*event->mimeData())) return;
  // Accepting a proposed move would let the file manager delete the original.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void PaintPage::dropEvent(QDropEvent* event) {
  const bool on_controls = event->position().x() < job_bar->geometry().right();
  files->take(*event->mimeData(), on_controls ? DocumentFiles::SettingsImport::OnlySettings
                                              : DocumentFiles::SettingsImport::RestoreSettings);
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void PaintPage::apply_preset(const Preset& preset) try {
  if (!is_for_painting(preset)) return Q_EMIT batch_requested(preset);
  // The user's values stay unless this preset names them. The previous preset's sampling settings
  // are undone.
  Json own = controls->values();
  for (const auto& [name, change] : preset_changes_) {
    if (own.value(name, Json()) == change.after) own[name] = change.before;
  }
  Json values = own;
  values.update(preset.settings);
  std::optional<PictureFiles> references;
  for (const Json& path : values.value("reference", Json())) {
    if (!references) references.emplace();
    references->push_back(read_picture_file(bare_text(path)));
  }
  values.erase("reference");
  Request steering = controls_alone(controls_from_json(values));
  load_pictures(steering);
  fill_unset(steering, controls_alone(document->controls()));
  for (const ControlList& list : kControlLists) values.erase(list.name);
  document->edit(tr("taking the preset"), {document->artwork(), values, {}, references, steering});
  const Json taken = controls->values();
  controls->show_preset(preset);
  preset_changes_.clear();
  for (const auto& [name, value] : preset.settings.items()) {
    if (find_setting(name).scope == Scope::Picture && name != "prompt" && name != "negative" &&
        name != "seed" && name != "size")
      preset_changes_[name] = {own.value(name, Json()), taken.value(name, Json())};
  }
} catch (const InputError& error) {
  errors->say(error.what());
}

void PaintPage::apply_description() {
  document->set_settings(controls->values());
  update_state();
  const QString previous = std::exchange(described_model_, session_.model());
  if (!previous.isEmpty() && previous != described_model_) offer_model_defaults();
}

/// One model's settings can ruin another's pictures: a Turbo model takes 4 steps and no guidance.
void PaintPage::offer_model_defaults() {
  model_defaults_->clear();
  const Json defaults = settings_to_json(session_.description()->defaults);
  const Json values = controls->shown_values();
  Texts names;
  Texts own;
  Texts suggested;
  for (const char* name : {"steps", "guidance"}) {
    if (!values.contains(name) || !defaults.contains(name) || values[name] == defaults[name])
      continue;
    names.emplace_back(name);
    own.push_back(str(name, " ", values[name].get<double>()));
    suggested.push_back(str(defaults[name].get<double>()));
  }
  if (names.empty()) return;
  model_defaults_->say(tr("You have set %1. This model suggests %2.")
                           .arg(text_of(join(own, " and ")), text_of(join(suggested, " and "))));
  model_defaults_->offer("use_model_defaults", tr("Use the suggestion"), [this, names] {
    Json settings = controls->values();
    for (const std::string& name : names) settings.erase(name);
    document->edit(tr("taking the model's settings"), {document->artwork(), settings});
  });
}

void PaintPage::update_state() {
  const Artwork& artwork = document->artwork();
  const bool has_picture = !artwork.is_empty() && !is_box_empty(artwork);
  const bool has_mask =
      has_picture && (artwork.has_mask() || !artwork.frame.contains(artwork.area()));
  controls->enable_for(has_picture, has_mask);
  job_bar->generate_action->setEnabled(!document->is_busy() && !guides->is_behind() &&
                                       controls->problem().isEmpty());
  job_bar->set_working(generator_->is_busy());
  enlarge_picture_action->setEnabled(!artwork.is_empty());
  try {
    const Request asked = canvas_request();
    const QSize size = has_picture ? artwork.area().size() : QSize();
    canvas->canvas->set_seen_area(placement_of(artwork, asked, native_side()).seen);
    controls->set_automatic_size(automatic_size(asked));
    // Asking about a model that has not been opened might download it.
    QSize repainted = session_.applies("strength") && asked.model == session_.model().toStdString()
                          ? size
                          : QSize();
    // A masked part is painted at about the model's own area.
    if (!repainted.isEmpty() && asked.mask_area == "masked" && session_.description())
      repainted = {session_.description()->native_side, session_.description()->native_side};
    controls->noise->read(asked, repainted);
    job_bar->set_forecast(forecast(session_, asked, size, has_mask, controls->noise->steps()));
  } catch (const InputError& error) {
    job_bar->set_forecast(error.what());
  }
}

Request PaintPage::request() const {
  Request request = controls->request();
  fill_unset(request, session_.settings_for(controls->model->name()));
  return request;
}

int PaintPage::native_side() const {
  return session_.description() ? session_.description()->native_side : 512;
}

int PaintPage::size_step() const {
  return session_.description() ? session_.description()->size_step.value_or(8) : 8;
}

QSize PaintPage::automatic_size(const Request& asked) const {
  const Artwork& artwork = document->artwork();
  // Without a picture, the size follows the first reference.
  if (!session_.description() || (artwork.area().isEmpty() && !session_.references().empty()))
    return {};
  const Size size =
      asked.size.value_or(automatic_size_for(artwork, asked, native_side(), size_step()));
  return {size.width, size.height};
}

Request PaintPage::canvas_request() const {
  Request asked = request();
  const Artwork& artwork = document->artwork();
  if (!artwork.box) return asked;
  const Size size = size_for_box(*artwork.box, native_side(), size_step());
  if (is_box_empty(artwork) || (!asked.size && !is_too_large(size, native_side())))
    asked.size = size;
  return asked;
}

Request PaintPage::refining_request() const {
  Request refining = request();
  refining.count = refining.batch = std::nullopt;
  remove_second_pass(refining);
  return refining;
}

Request PaintPage::result_request() const {
  const GeneratedPicture& result = results->view->result().value();
  const Request own = without_automatic(result.request, result.automatic.value_or(Texts()));
  Request request = settings_from_json(restored_values(own, controls->values()));
  fill_unset(request, session_.preferences.engine_settings());
  request = settings_from_json(session_.applicable(settings_to_json(request)));
  request.count = request.batch = std::nullopt;
  copy_pictures(request, own);
  return request;
}

void PaintPage::start(const std::function<Request()>& make, Generator::Origin origin) try {
  errors->clear();
  notices->clear();
  const Request request = make();
  require_control_pictures(request);
  objects_->stop_encoding();
  if (origin.artwork) origin.placement = placement_of(*origin.artwork, request, native_side());
  generator_->add(request, origin);
  job_bar->set_position(generator_->position());
} catch (const InputError& error) {
  errors->say(error.what());
}

void PaintPage::generate(bool is_live) {
  if (is_live && !controls->problem().isEmpty()) return;
  if (controls->model->has_unentered_name() && !opener->switch_model(controls->model->name()))
    return;
  const auto with_pictures = [this, is_live] {
    Request asked = canvas_request();
    const int steps = asked.steps.value_or(
        session_.description() ? session_.description()->defaults.steps.value_or(0) : 0);
    if (is_live && session_.applies("fast") && steps >= kFewestFastSteps) asked.fast = true;
    if (PictureFiles references = session_.references(); !references.empty())
      asked.references = std::move(references);
    static_cast<ControlSettings&>(asked) = session_.controls();
    return asked;
  };
  start(with_pictures, {.artwork = document->artwork(), .is_live = is_live});
}

void PaintPage::remove_object() {
  // The fill has the right colours and no detail, so the model keeps its colours and adds that.
  static constexpr double kRemovalStrength = 0.6;
  const auto without_prompt = [this] {
    Request asked = canvas_request();
    if (session_.applies("prompt")) asked.prompt = "";
    asked.strength = kRemovalStrength;
    return asked;
  };
  document->prepare(
      [artwork = document->artwork()] { return Document::State{with_masked_part_filled(artwork)}; },
      [=, this](const Document::State& filled) { start(without_prompt, {filled.artwork}); });
}

void PaintPage::vary() {
  const auto variations = [this] {
    VaryRequest recipe;
    recipe.variation_strength = session_.preferences.number(kVariationStrength);
    return overpaint::vary(recipe, result_request());
  };
  start(variations, {.placement = results->placement()});
}

void PaintPage::enlarge_result() try {
  const GeneratedPicture& result = results->view->result().value();
  Request made_with = result_request();
  // An upscaling model cannot repaint, so the current model refines its results.
  if (made_with.noise_level) {
    made_with = refining_request();
    made_with.prompt = result.request.prompt;
  }
  enlarge(made_with, result.png, results->view->pixels());
} catch (const InputError& error) {
  errors->say(error.what());
}

void PaintPage::enlarge_picture() {
  const auto flatten = [artwork = document->artwork()] {
    return Document::State{Artwork::of(
        "", TiledImage(over_checkerboard(artwork.picture()), {}, artwork.picture_file()))};
  };
  document->prepare(flatten, [this](const Document::State& flat) {
    try {
      const TiledImage& pixels = flat.artwork.layers.front().pixels;
      enlarge(refining_request(), pixels.file(), pixels);
    } catch (const InputError& error) {
      errors->say(error.what());
    }
  });
}

void PaintPage::enlarge(const Request& made_with, const Blob& png, const TiledImage& pixels) {
  auto* dialog = new EnlargeDialog(session_, made_with, png, pixels, this);
  if (const auto own = controls->request().upscaler) dialog->choose_upscaler(*own);
  connect(dialog, &QDialog::accepted, this, [this, dialog] {
    start([dialog] { return dialog->request(); });
    results->compare_action->setChecked(true);
    results->view->set_comparing(true);
  });
  dialog->open();
}

void PaintPage::upscale() {
  start([this] {
    const GeneratedPicture& result = results->view->result().value();
    Request request = session_.preferences.engine_settings();
    request.model = session_.preferences.upscaling_model().toStdString();
    request.image = {"result", result.png};
    request.prompt = result.request.prompt;
    request.negative = result.request.negative;
    const Request chosen = settings_from_json(controls->shown_values());
    request.noise_level = chosen.noise_level;
    request.tile = chosen.tile;
    return request;
  });
}

Job* PaintPage::follow(Job* job) {
  job_bar->follow(job);
  connect(job, &Job::failed, errors, &Banner::say);
  connect(job, &Job::failed, this, &PaintPage::failed);
  return job;
}

}  // namespace overpaint
