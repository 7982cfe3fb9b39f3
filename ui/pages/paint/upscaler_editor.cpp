#include "pages/paint/upscaler_editor.h"

#include <QComboBox>

#include "media/parameters.h"
#include "state/control_models.h"
#include "state/session.h"
#include "state/text.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QString filter_title(const QString& filter) {
  if (filter == "lanczos") return QObject::tr("Lanczos: plain scaling");
  const QString method = filter.section('-', 1).replace('-', ' ');
  return method.isEmpty() ? QObject::tr("Latent") : QObject::tr("Latent, %1").arg(method);
}

}  // namespace

UpscalerEditor::UpscalerEditor(Session& session, const Setting& setting, QString unset,
                               QStringList filters)
    : session_(session),
      unset_(std::move(unset)),
      filters_(std::move(filters)),
      box_(new QComboBox) {
  box_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  fill();
  connect(&session.library, &LibraryModel::modelReset, this, &UpscalerEditor::fill);
  connect(&session, &Session::described, this, &UpscalerEditor::fill);
  connect(box_, &QComboBox::currentIndexChanged, this, &Editor::changed);
  connect(box_, &QComboBox::activated, this, &Editor::committed);
  QPushButton* file = button(text_of(setting.name) + "_file", tr("File…"), tr("Choose a file"),
                             [this] { choose_file(); });
  file->setAutoDefault(false);
  assemble(setting, box_, {box_, file});
}

Json UpscalerEditor::value() const {
  const QString name = box_->currentData().toString();
  return name.isEmpty() ? Json() : Json(name.toStdString());
}

void UpscalerEditor::set_value(const Json& value) {
  const QString name = typed_text(value);
  if (box_->findData(name) < 0) box_->addItem(text_of(model_label(name.toStdString())), name);
  box_->setCurrentIndex(box_->findData(name));
}

QString UpscalerEditor::first_installed() const {
  const std::vector<ControlModel> models = upscaler_models(session_);
  return !models.empty() && models.front().installed ? text_of(models.front().name) : "";
}

void UpscalerEditor::fill() {
  const QSignalBlocker blocker(box_);
  const Json chosen = value();
  box_->clear();
  box_->addItem(unset_, "");
  for (const QString& filter : filters_) box_->addItem(filter_title(filter), filter);
  for (const ControlModel& model : upscaler_models(session_))
    box_->addItem(title_with_download(model), text_of(model.name));
  set_value(chosen);
}

void UpscalerEditor::choose_file() {
  choose_path(this, tr("Choose an upscaler"), QFileDialog::ExistingFile,
              [this](const QString& path) {
                set_value(path.toStdString());
                Q_EMIT committed();
              });
}

}  // namespace overpaint
