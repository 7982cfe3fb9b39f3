#include "pages/paint/control_panel.h"

#include <QCheckBox>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

#include "layers/masks.h"
#include "pages/paint/control_form.h"
#include "pages/paint/control_list.h"
#include "pages/paint/hint_preview.h"
#include "state/document/document.h"
#include "state/session.h"
#include "state/text.h"
#include "widgets/banner.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

/// The size that the user has set, or else the canvas's; unset if there is neither.
std::optional<Size> result_size(const Document& document) try {
  // A hint of a larger canvas would take long, and show nothing more.
  constexpr int kLargestSide = 2048;
  const std::optional<Size> chosen =
      settings_from_json({{"size", document.settings().value("size", Json())}}).size;
  const QSize canvas = document.artwork().frame.size();
  if (chosen || canvas.isEmpty()) return chosen;
  const QSize size =
      canvas.boundedTo(canvas.scaled(kLargestSide, kLargestSide, Qt::KeepAspectRatio))
          .expandedTo({8, 8});
  return Size{size.width(), size.height()};
} catch (const InputError&) {
  return std::nullopt;  // A size is invalid while it is being typed.
}

/// The entry is named after its button, as in "control_from_file".
void add_source(QPushButton* owner, const QString& name, const QString& text,
                const std::function<void()>& chosen) {
  owner->menu()
      ->addAction(text, owner, chosen)
      ->setObjectName(owner->objectName() + "_from_" + name);
}

}  // namespace

ControlPanel::ControlPanel(Session& session, Document& document)
    : hint(new HintPreview(session.engine, this)),
      session_(session),
      document_(document),
      list_(new ControlListView),
      advice_(new Banner(Banner::Tone::Offer, "control_advice")),
      shows_hint_(make_widget<QCheckBox>("show_hint",
                                         tr("Show over the canvas what the chosen control sees"))) {
  const auto adding = [this](size_t list) {
    return std::bind_front(&ControlPanel::add_record, this, list);
  };
  const auto setting = [this](const char* field) {
    return std::bind_front(&ControlPanel::set_picture, this, field);
  };
  add_buttons_ = {
      picture_menu("control", tr("ControlNet"),
                   tr("Make the result follow a picture's edges, depth or pose"), adding(0)),
      picture_menu("ip-adapter", tr("Picture prompt"),
                   tr("Take a picture's subject, style or composition, through an IP-Adapter"),
                   adding(1)),
      mask_menu("region", tr("Region"), tr("Give a part of the picture a prompt of its own"),
                adding(2))};
  picture_button_ = picture_menu("control_picture", tr("Picture"), tr("Give it another picture"),
                                 setting("image"));
  QPushButton* mask =
      mask_menu("control_mask", tr("Mask"), tr("Choose where it acts"), setting("mask"));
  add_source(mask, "nothing", tr("No mask"), [this] { set_picture("mask", {}); });
  QPushButton* remove = button("remove_control", tr("Remove"), tr("Remove the chosen control"),
                               [this] { remove_record(); });
  shows_hint_->setText(tr("Show"));
  shows_hint_->setChecked(true);
  record_tools_ =
      install_layout(new QWidget, row_of({picture_button_, mask, shows_hint_, nullptr, remove}));

  QVBoxLayout* column = column_of(
      {row_of({add_buttons_[0], add_buttons_[1], add_buttons_[2]}), list_, advice_, record_tools_});
  for (const ControlList& list : kControlLists) {
    column->addWidget(forms_.emplace_back(new ControlForm(list.name)));
    connect(forms_.back(), &Form::changed, this, &ControlPanel::apply_form);
  }
  install_layout(this, column);

  connect(list_, &QListWidget::currentRowChanged, this, &ControlPanel::show_document);
  connect(&document, &Document::controls_changed, this, &ControlPanel::show_document);
  connect(&session, &Session::described, this, &ControlPanel::show_document);
  connect(&session.library, &LibraryModel::modelReset, this, &ControlPanel::show_document);
  connect(&document, &Document::changed, this, &ControlPanel::ask_for_hint);
  connect(shows_hint_, &QCheckBox::toggled, this, &ControlPanel::ask_for_hint);
  connect(hint, &HintPreview::slow_job_started, this, &ControlPanel::slow_job_started);
  connect(hint, &HintPreview::failed, advice_, &Banner::say);
  show_document();
}

void ControlPanel::add_file_source(QPushButton* owner, const TakeSource& take) {
  add_source(owner, "file", tr("A file…"), [=, this] {
    choose_pictures(this, owner->text(), QFileDialog::ExistingFile,
                    [take](const PictureReader& read) { take({read}); });
  });
}

QPushButton* ControlPanel::picture_menu(const QString& name, const QString& text,
                                        const QString& help, const TakeSource& take) {
  QPushButton* made = menu_button(name, text, help);
  add_source(made, "canvas", tr("The canvas, as it changes"), [take] { take({}); });
  add_source(made, "copy", tr("A copy of the canvas"), [this, take] {
    take({[artwork = document_.artwork()] {
      if (artwork.is_empty()) throw InputError("The canvas has no picture.");
      return PictureFiles{{artwork.name.toStdString(), artwork.picture_file()}};
    }});
  });
  add_source(made, "drawing", tr("A blank sheet, to draw on"), [this, take] {
    const auto paper = [size = document_.artwork().frame.size()] {
      if (size.isEmpty()) throw InputError("Start a blank canvas or open a picture first.");
      return PictureFiles{{"drawing", Artwork::blank(size).picture_file()}};
    };
    take({.read = paper, .is_drawing = true});
  });
  add_file_source(made, take);
  add_source(made, "clipboard", tr("The clipboard"),
             [take] { take({reader_of(QGuiApplication::clipboard()->mimeData())}); });
  return made;
}

QPushButton* ControlPanel::mask_menu(const QString& name, const QString& text, const QString& help,
                                     const TakeSource& take) {
  QPushButton* made = menu_button(name, text, help);
  add_source(made, "mask", tr("The canvas's mask"), [this, take] {
    const auto read = [mask = document_.artwork().mask.pixels, frame = document_.artwork().frame] {
      if (mask.is_blank()) throw InputError("Mark the part with the mask brush first.");
      return PictureFiles{{"mask", mask_png(mask, frame)}};
    };
    take({read, true});
  });
  add_file_source(made, take);
  return made;
}

void ControlPanel::add_record(size_t list, const Source& source) {
  const ControlPlace place = next_place(document_.controls(), list);
  if (place.setting() == "region")
    return store_record(tr("adding a region"), place, {}, "mask", source);
  const std::vector<ControlModel> models = control_models(session_, place.setting());
  if (models.empty())
    return Q_EMIT failed(tr("No %1 that fits this model is known. If you have one, add its folder "
                            "on the Models page.")
                             .arg(place.setting() == "control" ? "ControlNet" : "IP-Adapter"));
  Record record{{{"file", models.front().name}}};
  if (place.setting() == "control") {
    record.fields["preprocess"] = source.is_drawing ? "drawing" : "canny";
    record.fields["file"] = model_for_type(models, "canny").value_or(models.front()).name;
  }
  store_record(tr("adding a control"), place, record, "image", source);
}

void ControlPanel::store_record(const QString& label, ControlPlace place, Record record,
                                const std::string& field, const Source& source) {
  record.fields.erase(field);
  const auto make = [=, artwork = document_.artwork(), controls = document_.controls()] {
    Record whole = record;
    if (source.read) whole.fields[field] = source.read().front();
    return Document::State{.artwork = source.is_canvas_mask ? artwork.with_mask_cleared() : artwork,
                           .controls = with_record(controls, place, whole)};
  };
  document_.prepare(make, [=, this](const Document::State& outcome) {
    document_.edit(label, outcome);
    list_->choose(place);
    if (source.is_drawing)
      Q_EMIT drawing_added(record_at(*outcome.controls, place).find<PictureFile>(field)->bytes);
  });
}

void ControlPanel::set_picture(const std::string& field, const Source& source) {
  const std::optional<ControlPlace> place = list_->current_place();
  if (!place) return;
  if (place->setting() == "region" && !source.read)
    return Q_EMIT failed(tr("A region needs its mask."));
  store_record(tr("changing a control"), *place, record_at(document_.controls(), *place), field,
               source);
}

void ControlPanel::remove_record() {
  if (const auto place = list_->current_place())
    document_.edit(
        tr("removing a control"),
        {.artwork = document_.artwork(), .controls = without_record(document_.controls(), *place)});
}

void ControlPanel::apply_form() try {
  const std::optional<ControlPlace> place = list_->current_place();
  if (!place) return;
  const Record& before = record_at(document_.controls(), *place);
  Record record = forms_[place->list]->applied_to(before);
  if (place->setting() == "control") {
    const std::string file = *record.find<std::string>("file");
    const std::string type = control_type(record);
    // The model follows the type of hint, unless it is the model that was changed.
    if (file == *before.find<std::string>("file") && type != control_type(before) &&
        !takes_type(file, type)) {
      if (const auto model = model_for_type(control_models(session_, "control"), type))
        record.fields["file"] = model->name;
    }
  }
  document_.adjust_controls(tr("adjusting a control"),
                            with_record(document_.controls(), *place, record));
} catch (const InputError& error) {
  Q_EMIT failed(error.what());
}

void ControlPanel::use_model(const std::string& name) {
  const ControlPlace place = list_->current_place().value();
  Record record = record_at(document_.controls(), place);
  record.fields["file"] = name;
  document_.adjust_controls(tr("adjusting a control"),
                            with_record(document_.controls(), place, record));
}

void ControlPanel::show_document() {
  list_->show_controls(document_.controls());
  const std::optional<ControlPlace> place = list_->current_place();
  for (size_t list = 0; list < kControlLists.size(); ++list) {
    add_buttons_[list]->setEnabled(session_.applies(kControlLists.at(list).name));
    forms_[list]->setVisible(place && place->list == list);
  }
  record_tools_->setVisible(place.has_value());
  advice_->clear();
  if (place) {
    const Record& record = record_at(document_.controls(), *place);
    forms_[place->list]->show_record(record, control_models(session_, place->setting()));
    picture_button_->setVisible(place->setting() != "region");
    advise(place->setting(), record);
  }
  ask_for_hint();
}

void ControlPanel::advise(const std::string& setting, const Record& record) {
  if (lacks_picture(record))
    advice_->say(tr("Its picture or its mask was not recorded. Choose it below."));
  if (setting == "region" || !session_.description()) return;
  const std::string file = *record.find<std::string>("file");
  const std::string type = setting == "control" ? control_type(record) : "";
  const std::vector<ControlModel> models = control_models(session_, setting);
  const auto own = std::ranges::find(models, file, &ControlModel::name);
  if (own != models.end() && !own->installed) {
    advice_->say(
        tr("%1 is not downloaded yet (%2).").arg(text_of(own->title), text_of(own->licence)));
    advice_->offer("download_control", tr("Get it (%1)").arg(size_text(own->bytes)),
                   [this, file] { download(file); });
  }
  if (!takes_type(file, type))
    advice_->say(tr("This ControlNet is not made for %1.").arg(text_of(type)));
  if (own == models.end())
    advice_->say(
        tr("%1 is not among your files that fit this model.").arg(text_of(control_label(file))));
  const std::optional<ControlModel> better = model_for_type(models, type);
  if (better && (own == models.end() || !takes_type(file, type)))
    advice_->offer("replace_control", tr("Use one that fits"),
                   [this, better] { use_model(better->name); });
}

void ControlPanel::download(const std::string& name) {
  Q_EMIT slow_job_started(
      session_.engine.submit(jobs::kPull, {name}, this, [this, name](const reply::Pull&) {
        for (ControlModel& model : session_.catalogue.controls.value())
          model.installed |= model.name == name;
        show_document();
      }));
}

void ControlPanel::ask_for_hint() {
  const std::optional<ControlPlace> place = list_->current_place();
  if (!place || !isVisible() || !shows_hint_->isChecked()) return hint->clear();
  const Record& record = record_at(document_.controls(), *place);
  const bool is_control = place->setting() == "control";
  const Artwork& canvas = document_.artwork();
  const auto* own = record.find<PictureFile>(is_control ? "image" : "mask");
  if (own ? !own->bytes : !is_control || canvas.is_empty()) return hint->clear();

  PreprocessRequest request = is_control ? preprocess_request(record) : PreprocessRequest();
  if (!is_control) request.kind = "none";
  fill_unset(request, session_.preferences.engine_settings());
  request.image = own ? std::optional(*own) : std::nullopt;
  // Edges depend on the size, so the hint is made at the result's.
  request.size = result_size(document_);
  hint->ask(request, canvas);
}

}  // namespace overpaint
