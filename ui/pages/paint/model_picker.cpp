#include "pages/paint/model_picker.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QEvent>
#include <QGridLayout>
#include <QLineEdit>
#include <QMenu>
#include <QStyledItemDelegate>
#include <QToolButton>

#include "base/files.h"
#include "base/strings.h"
#include "settings/settings.h"
#include "state/setting_texts.h"
#include "widgets/library_browser.h"
#include "widgets/licence_offer.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

/// Lists a model of the library by its name, while the field holds its whole path.
class ModelNameDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    if (const QVariant title = index.data(Qt::UserRole); title.isValid())
      option->text = title.toString();
  }
};

}  // namespace

ModelPicker::ModelPicker(LibraryModel& library)
    : library_(library), names_(new QComboBox), description_(muted_paragraph("model_description")) {
  names_->setObjectName("model");
  names_->setEditable(true);
  names_->setCompleter(nullptr);
  names_->setInsertPolicy(QComboBox::NoInsert);
  names_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  names_->setToolTip(help_of(find_setting("model")));
  names_->lineEdit()->setPlaceholderText(tr("owner/model, a file or a folder"));
  names_->setItemDelegate(new ModelNameDelegate(names_));
  names_->installEventFilter(this);
  setFocusProxy(names_);
  connect(&library, &LibraryModel::modelReset, this, &ModelPicker::fill_list);
  connect(names_, &QComboBox::activated, this, [this] { choose(name()); });
  connect(names_->lineEdit(), &QLineEdit::returnPressed, this, [this] { choose(name()); });

  auto* browse =
      make_widget<QToolButton>("browse", tr("Choose a model from your library or your disk"));
  browse->setText(tr("Browse"));
  browse->setPopupMode(QToolButton::InstantPopup);
  browse->setMenu(new QMenu(browse));
  const auto add_source = [&](const char* name, const QString& text,
                              const std::function<void()>& choose_source) {
    browse->menu()->addAction(text, this, choose_source)->setObjectName(name);
  };
  const auto take = [this](const QString& path) { choose(path); };
  add_source("model_library", tr("Library…"), [this, &library] {
    pick_from_library(this, tr("Choose a model"), new LibraryBrowser(library, {"checkpoint"}),
                      [this](const LibraryEntry& entry) { choose(text_of(entry.source)); });
  });
  add_source("model_file", tr("Checkpoint file…"), [this, take] {
    choose_path(this, tr("Choose a checkpoint"), QFileDialog::ExistingFile, take);
  });
  add_source("model_folder", tr("Diffusers folder…"), [this, take] {
    choose_path(this, tr("Choose a model's folder"), QFileDialog::Directory, take);
  });

  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(names_, 0, 0);
  grid->addWidget(browse, 0, 1);
  grid->addWidget(description_, 1, 0, 1, 2);
  grid->setColumnStretch(0, 1);
}

bool ModelPicker::eventFilter(QObject*, QEvent* event) {
  if (event->type() != QEvent::Wheel) return false;
  event->ignore();
  return true;
}

QString ModelPicker::name() const {
  return text_of(expand_home(names_->currentText().trimmed().toStdString()));
}

void ModelPicker::set_catalogue(const reply::Catalogue& catalogue) {
  catalogue_ = catalogue;
  fill_list();
}

void ModelPicker::fill_list() {
  const QString typed = names_->currentText();
  names_->clear();
  QSet<QString> listed;
  const auto add = [&](const QString& source, const QString& help, const QVariant& title = {}) {
    if (listed.contains(source)) return;
    listed.insert(source);
    names_->addItem(source, title);
    names_->setItemData(names_->count() - 1, QString("<p>%1</p>").arg(help.toHtmlEscaped()),
                        Qt::ToolTipRole);
  };
  for (const LibraryEntry& entry : library_.contents().files) {
    const QString source = text_of(entry.source);
    if (entry.kind == "checkpoint" && entry.source != kStarterModel)
      add(source, source, text_of(str(entry.name, " (", entry.family, ")")));
  }
  for (const auto& model : catalogue_.models)
    add(text_of(model.name), offer_text(model), model.fit ? offer_text(model) : QVariant());
  for (const QString& source : opened_) add(source, source);
  names_->view()->setMinimumWidth(names_->view()->sizeHintForColumn(0));
  names_->setCurrentIndex(names_->findText(typed));
  names_->setEditText(typed);
}

void ModelPicker::choose(const QString& name) {
  names_->setEditText(name);
  if (has_unentered_name()) Q_EMIT chosen(name);
}

void ModelPicker::show_description(const reply::Description& description) {
  described_ = text_of(description.name);
  if (!opened_.contains(described_)) opened_.append(described_);
  fill_list();
  const QString summary =
      tr("%1, trained at %2 × %2.").arg(text_of(description.family)).arg(description.native_side);
  description_->setText(description.description.empty() ? summary
                                                        : text_of(description.description));
}

void ModelPicker::set_pending(const QString& name) {
  entered_ = name;
  names_->setEditText(name);
}

void ModelPicker::end_pending(const QString& name) {
  if (name == entered_ && name != described_) set_pending(described_);
}

}  // namespace overpaint
