#include "paint/model_picker.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

#include "base/files.h"
#include "base/strings.h"
#include "library/library_browser.h"
#include "settings/settings.h"
#include "widgets/labels.h"
#include "widgets/parts.h"

namespace overpaint {

ModelPicker::ModelPicker(LibraryModel& library)
    : names_(new QComboBox), description_(aside("model_description")) {
  names_->setObjectName("model");
  names_->setEditable(true);
  names_->setCompleter(nullptr);
  names_->setInsertPolicy(QComboBox::NoInsert);
  names_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  names_->setToolTip(QString::fromUtf8(find_setting("model").help));
  names_->lineEdit()->setPlaceholderText(tr("owner/model, a file or a folder"));
  setFocusProxy(names_);
  connect(names_, &QComboBox::activated, this, [this] { choose(name()); });
  connect(names_->lineEdit(), &QLineEdit::returnPressed, this, [this] { choose(name()); });

  auto* browse = new QToolButton;
  browse->setObjectName("browse");
  browse->setText(tr("Browse"));
  browse->setToolTip(tr("Choose a model from your library or your disk"));
  browse->setPopupMode(QToolButton::InstantPopup);
  browse->setMenu(new QMenu(browse));
  const auto add_way = [&](const char* name, const QString& text,
                           const std::function<void()>& way) {
    browse->menu()->addAction(text, this, way)->setObjectName(name);
  };
  const auto take = [this](const QString& path) { choose(path); };
  add_way("model_library", tr("Library…"), [this, &library] {
    pick_from_library(this, tr("Choose a model"), new LibraryBrowser(library, {"checkpoint"}),
                      [this](const LibraryEntry& entry) { choose(entry.source); });
  });
  add_way("model_file", tr("Checkpoint file…"), [this, take] {
    choose_path(this, tr("Choose a checkpoint"), QFileDialog::ExistingFile, take);
  });
  add_way("model_folder", tr("Diffusers folder…"), [this, take] {
    choose_path(this, tr("Choose a model's folder"), QFileDialog::Directory, take);
  });

  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(names_, 0, 0);
  grid->addWidget(browse, 0, 1);
  grid->addWidget(description_, 1, 0, 1, 2);
  grid->setColumnStretch(0, 1);
}

QString ModelPicker::name() const {
  return text_of(expand_home(names_->currentText().trimmed().toStdString()));
}

void ModelPicker::set_catalogue(const Json& models) {
  const QString typed = names_->currentText();
  names_->clear();
  for (const Json& model : models) {
    names_->addItem(text_at(model, "name"));
    names_->setItemData(names_->count() - 1, offer_text(model), Qt::ToolTipRole);
  }
  names_->view()->setMinimumWidth(names_->view()->sizeHintForColumn(0));
  names_->setEditText(typed);
}

void ModelPicker::choose(const QString& name) {
  names_->setEditText(name);
  if (has_unentered_name()) Q_EMIT chosen(name);
}

void ModelPicker::show_description(const Json& description) {
  described_ = text_at(description, "name");
  if (names_->findText(described_) < 0) names_->addItem(described_);
  if (described_ == name()) names_->setCurrentIndex(names_->findText(described_));
  const QString own_words = text_at(description, "description");
  description_->setText(!own_words.isEmpty() ? own_words
                                             : tr("%1, trained at %2 × %2.")
                                                   .arg(text_at(description, "family"))
                                                   .arg(description.at("native_side").get<int>()));
}

void ModelPicker::set_pending(const QString& name) {
  entered_ = name;
  names_->setEditText(name);
}

void ModelPicker::end_pending(const QString& name) {
  if (name == entered_ && name != described_) set_pending(described_);
}

void ModelPicker::start_typing() {
  names_->clearEditText();
  names_->setFocus();
}

QString offer_text(const Json& model) {
  return QString("%1 (%2, %3)")
      .arg(text_at(model, "title"), QString::fromStdString(bytes_text(model.at("bytes"))),
           text_at(model, "licence"));
}

}  // namespace overpaint
