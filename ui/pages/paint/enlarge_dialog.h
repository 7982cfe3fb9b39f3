#pragma once

#include <QDialog>
#include <QTimer>

#include "layers/tiled_image.h"
#include "state/control_models.h"

class QCheckBox;
class QLabel;
class QSlider;

namespace overpaint {

class Banner;
class Generator;
class NumberEditor;
class Session;
class TilePicker;
class UpscalerEditor;

/// Asks how a result is enlarged and refined, and shows one tile of the outcome at its real size.
class EnlargeDialog : public QDialog {
  Q_OBJECT

 public:
  /// `made_with` are the result's settings, and `pixels` are those of its file `png`.
  EnlargeDialog(Session& session, Request made_with, Blob png, TiledImage pixels, QWidget* parent);

  /// Chooses an upscaler in place of the one that was last used.
  void choose_upscaler(const std::string& name);
  /// The request for the whole picture. Throws InputError.
  Request request() const;

  void done(int outcome) override;

 private:
  void lay_out();
  void connect_preview();
  Request request_for(PictureFile picture, QSize size, Request made_with) const;
  void show_choices();
  void start_preview();
  void show_preview(const QImage& picture);

  Session& session_;
  Request made_with_;
  Blob png_;
  TiledImage pixels_;
  QImage original_;
  /// A ControlNet that keeps the result close to the picture, if the model has one.
  std::optional<ControlModel> tile_control_;

  NumberEditor* scale_;
  QLabel* size_;
  UpscalerEditor* upscaler_;
  QSlider* strength_;
  QLabel* effect_;
  QCheckBox* uses_control_;
  TilePicker* picker_;
  QLabel* preview_;
  QLabel* status_;
  Banner* errors_;
  QPushButton* start_ = nullptr;
  Generator* generator_;
  QTimer pause_;
};

}  // namespace overpaint
