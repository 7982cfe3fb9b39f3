#include "pages/paint/enlarge_dialog.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QSlider>

#include "media/picture.h"
#include "pages/paint/tile_picker.h"
#include "pages/paint/upscaler_editor.h"
#include "settings/controls.h"
#include "settings/recipes.h"
#include "state/generator.h"
#include "state/session.h"
#include "state/text.h"
#include "widgets/banner.h"
#include "widgets/canvas/result_view.h"
#include "widgets/fields/number_editor.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

constexpr int kPreviewSide = 512;
/// The slider counts the strength in hundredths. Beyond its end, each tile paints its own subject.
constexpr int kMostStrength = 70;

std::optional<ControlModel> find_tile_control(const Session& session, const Request& made_with) {
  const Records controls = made_with.controls.value_or(Records());
  if (made_with.model != session.model().toStdString() || !session.applies("control") ||
      std::ranges::count(controls, "tile", control_type) > 0)
    return std::nullopt;
  return model_for_type(control_models(session, "control"), "tile");
}

/// The pictures and masks of controls are laid over the whole picture, so they do not fit one tile.
Request without_placed_controls(Request request) {
  keep_input_as_hint(request);
  request.regions.reset();
  if (request.controls)
    std::erase_if(*request.controls, [](const Record& each) {
      return each.fields.contains("image") || each.fields.contains("mask");
    });
  if (request.ip_adapters)
    std::erase_if(*request.ip_adapters,
                  [](const Record& each) { return each.fields.contains("mask"); });
  return request;
}

}  // namespace

EnlargeDialog::EnlargeDialog(Session& session, Request made_with, Blob png, TiledImage pixels,
                             QWidget* parent)
    : QDialog(parent),
      session_(session),
      made_with_(std::move(made_with)),
      png_(std::move(png)),
      pixels_(std::move(pixels)),
      tile_control_(find_tile_control(session, made_with_)),
      scale_(new NumberEditor(
          {kEnlargement.name, {}, {}, kEnlargement.help, kEnlargement.least, kEnlargement.most}, 8,
          0.25, session.preferences.number(kEnlargement))),
      size_(muted_paragraph("enlarged_size")),
      upscaler_(new UpscalerEditor(
          session, {"enlarge_upscaler", {}, {}, "What enlarges the picture before any repainting"},
          tr("None: plain scaling"), {})),
      strength_(make_widget<QSlider>(kRefineStrength.name, kRefineStrength.help)),
      effect_(muted_paragraph("enlarge_effect")),
      uses_control_(make_widget<QCheckBox>(
          "tile_control", tr("A tile ControlNet keeps new detail true to the picture"))),
      picker_(new TilePicker(pixels_)),
      preview_(make_widget<QLabel>("enlarge_preview")),
      status_(caption("enlarge_status")),
      errors_(new Banner(Banner::Tone::Error, "enlarge_errors")),
      generator_(new Generator(session.engine, this)) {
  setWindowTitle(tr("Enlarge"));
  setAttribute(Qt::WA_DeleteOnClose);
  strength_->setOrientation(Qt::Horizontal);
  strength_->setRange(0, kMostStrength);
  strength_->setValue(qRound(100 * session.preferences.number(kRefineStrength)));
  const QVariant last = session.preferences.layout("upscaler");
  choose_upscaler((last.isValid() ? last.toString() : upscaler_->first_installed()).toStdString());
  lay_out();
  connect_preview();
  show_choices();
}

void EnlargeDialog::lay_out() {
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Cancel)->setObjectName("close_enlarge");
  start_ = buttons->addButton(tr("Enlarge"), QDialogButtonBox::AcceptRole);
  start_->setObjectName("start_enlarge");
  start_->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

  auto* choices = new QWidget;
  choices->setFixedWidth(fontMetrics().averageCharWidth() * 56);
  install_layout(choices,
                 column_of({row_of({heading(tr("Size")), nullptr, size_}),
                            scale_,
                            Gap{8},
                            heading(tr("Upscaler")),
                            upscaler_,
                            Gap{8},
                            row_of({heading(tr("Faithful")), nullptr, heading(tr("Creative"))}),
                            strength_,
                            effect_,
                            uses_control_,
                            Gap{8},
                            {picker_, 1}}));
  size_->setWordWrap(false);
  uses_control_->setVisible(tile_control_.has_value());
  if (tile_control_) {
    uses_control_->setText(QString(title_with_download(*tile_control_)).replace("&", "&&"));
    uses_control_->setChecked(tile_control_->installed);
  }
  preview_->setFixedSize(kPreviewSide, kPreviewSide);
  preview_->setAlignment(Qt::AlignCenter);
  preview_->setBackgroundRole(QPalette::Base);
  preview_->setAutoFillBackground(true);
  install_layout(
      this,
      column_of({row_of({choices, Gap{10}, column_of({preview_, status_})}), errors_, buttons}),
      kPageMargins);
}

void EnlargeDialog::connect_preview() {
  pause_.setSingleShot(true);
  pause_.setInterval(300);
  connect(&pause_, &QTimer::timeout, this, &EnlargeDialog::start_preview);
  connect(scale_, &Editor::changed, this, &EnlargeDialog::show_choices);
  connect(upscaler_, &Editor::changed, this, &EnlargeDialog::show_choices);
  connect(strength_, &QSlider::valueChanged, this, &EnlargeDialog::show_choices);
  connect(uses_control_, &QCheckBox::toggled, this, &EnlargeDialog::show_choices);
  connect(picker_, &TilePicker::moved, this, &EnlargeDialog::show_choices);

  connect(generator_, &Generator::failed, errors_, &Banner::say);
  connect(generator_, &Generator::job_started, this, [this](Job* job) {
    connect(job, &Job::failed, errors_, &Banner::say);
    connect(job, &Job::failed, status_, &QLabel::clear);
    connect(job, &Job::progress, this,
            [this](const Progress& progress) { status_->setText(text_of(progress.text())); });
  });
  connect(generator_, &Generator::made, this, [this](const GeneratedPicture& tile) {
    // A job may finish just as a change cancels it.
    if (pause_.isActive()) return;
    show_preview(over_checkerboard(read_image({"tile", tile.png})));
    status_->setText(tr("One tile of the result, at 100%"));
  });
}

void EnlargeDialog::choose_upscaler(const std::string& name) { upscaler_->set_value(name); }

Request EnlargeDialog::request() const {
  return request_for({"result", png_}, pixels_.size(), made_with_);
}

Request EnlargeDialog::request_for(PictureFile picture, QSize size, Request made_with) const {
  EnlargeRequest recipe;
  recipe.picture = std::move(picture);
  recipe.scale = scale_->number();
  recipe.strength = strength_->value() / 100.0;
  // An older engine knows neither the filters nor what a strength may mean.
  if (session_.catalogue.additions && (recipe.scale > 1 || recipe.strength == 0))
    recipe.upscaler = "lanczos";
  if (upscaler_->value().is_string()) recipe.upscaler = upscaler_->value().get<std::string>();
  Request request = enlarge(recipe, std::move(made_with), {size.width(), size.height()});
  if (!session_.catalogue.additions || !session_.applies("strength-means"))
    request.strength_means.reset();

  if (uses_control_->isChecked() && recipe.strength > 0) {
    // This is the strength that Krita AI refines with.
    constexpr double kControlStrength = 0.5;
    if (!request.controls) request.controls.emplace();
    request.controls->push_back(
        {{{"file", tile_control_.value().name}, {"type", "tile"}, {"strength", kControlStrength}}});
  }
  return request;
}

void EnlargeDialog::show_choices() {
  generator_->cancel();
  pause_.stop();
  errors_->clear();
  const double scale = scale_->number();
  const QSize size = pixels_.size() * scale;
  size_->setText(tr("%1 × %2").arg(size.width()).arg(size.height()));
  effect_->setText(strength_->value() == 0 ? tr("Only the upscaler runs, and nothing is repainted.")
                                           : tr("Detail is painted in at a strength of %L1.")
                                                 .arg(strength_->value() / 100.0, 0, 'f', 2));
  uses_control_->setEnabled(strength_->value() > 0);
  picker_->set_tile_side(qRound(
      (session_.description() ? session_.description()->native_side : kPreviewSide) / scale));

  const auto most = static_cast<int>(find_setting("size").most);
  start_->setEnabled(std::max(size.width(), size.height()) <= most);
  if (!start_->isEnabled())
    return errors_->say(tr("A side may be at most %1 pixels: choose a smaller size.").arg(most));
  show_preview(
      pixels_.copy(picker_->tile())
          .scaled(picker_->tile().size() * scale, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
  status_->setText(tr("Plain scaling, until the preview is ready"));
  pause_.start();
}

void EnlargeDialog::start_preview() try {
  // The shown pixels lie over a checkerboard, which must not be enlarged with them.
  if (original_.isNull()) original_ = read_image({"result", png_});
  const QImage tile = original_.copy(picker_->tile());
  const Request request = request_for({"tile", make_blob(encode_png(tile))}, tile.size(),
                                      without_placed_controls(made_with_));
  generator_->add(request, {});
} catch (const InputError& error) {
  errors_->say(error.what());
}

void EnlargeDialog::show_preview(const QImage& picture) {
  QPixmap pixmap = QPixmap::fromImage(picture);
  pixmap.setDevicePixelRatio(devicePixelRatio());
  preview_->setPixmap(pixmap);
}

void EnlargeDialog::done(int outcome) {
  pause_.stop();
  generator_->cancel();
  if (outcome == Accepted) {
    session_.preferences.set_number(kEnlargement.name, scale_->number());
    session_.preferences.set_number(kRefineStrength.name, strength_->value() / 100.0);
    const Json name = upscaler_->value();
    session_.preferences.set_layout("upscaler",
                                    name.is_string() ? text_of(name.get<std::string>()) : "");
  }
  QDialog::done(outcome);
}

}  // namespace overpaint
