#include "pages/paint/frame_dialog.h"

#include <QDialogButtonBox>
#include <QGridLayout>

#include "widgets/parts.h"

namespace overpaint {

void ask_for_frame(QWidget* parent, QSize picture,
                   const std::function<void(const QRect&)>& chosen) {
  constexpr int kMostAdded = 8192;
  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle(QObject::tr("Extend or trim the canvas"));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* grid = new QGridLayout(dialog);
  QLabel* help = muted_paragraph(
      "frame_help",
      QObject::tr("What you add is masked, so that Generate paints it: a high strength invents the "
                  "most. A negative number trims."));
  grid->addWidget(help, 0, 0, 1, 3);
  const auto side = [&](const char* name, const QString& title, int length, int row, int column) {
    QSpinBox* field = spin_box(name, title, 1 - length, kMostAdded);
    field->setPrefix(title + "  ");
    field->setSuffix(" px");
    field->setSingleStep(32);
    field->setKeyboardTracking(true);
    field->setAccessibleName(title);
    grid->addWidget(field, row, column);
    return field;
  };
  const std::array sides{side("frame_left", QObject::tr("Left"), picture.width(), 2, 0),
                         side("frame_top", QObject::tr("Top"), picture.height(), 1, 1),
                         side("frame_right", QObject::tr("Right"), picture.width(), 2, 2),
                         side("frame_bottom", QObject::tr("Bottom"), picture.height(), 3, 1)};
  QLabel* size = heading("");
  grid->addWidget(size, 2, 1, Qt::AlignCenter);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setObjectName("frame_ok");
  grid->addWidget(buttons, 4, 0, 1, 3);
  const auto frame = [=] {
    return QRect({}, picture)
        .marginsAdded({sides[0]->value(), sides[1]->value(), sides[2]->value(), sides[3]->value()});
  };
  const auto show_size = [=] {
    size->setText(QString("%1 × %2").arg(frame().width()).arg(frame().height()));
    buttons->button(QDialogButtonBox::Ok)->setEnabled(frame().isValid());
  };
  show_size();
  for (QSpinBox* field : sides) QObject::connect(field, &QSpinBox::valueChanged, dialog, show_size);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
  QObject::connect(dialog, &QDialog::accepted, parent, [=] { chosen(frame()); });
  dialog->open();
}

}  // namespace overpaint
