#pragma once

#include <QWidget>

#include "state/document/control_edits.h"
#include "widgets/picture_sources.h"

class QCheckBox;
class QPushButton;

namespace overpaint {

class Banner;
class ControlForm;
class ControlListView;
class Document;
class HintPreview;
class Job;
class Session;

/// Adds ControlNets, IP-Adapters and regions to the document, and edits the chosen one.
class ControlPanel : public QWidget {
  Q_OBJECT

 public:
  ControlPanel(Session& session, Document& document);

  HintPreview* const hint;

 Q_SIGNALS:
  /// A download, or the estimate of a depth map.
  void slow_job_started(overpaint::Job* job);
  void failed(const QString& cause);
  void drawing_added(const overpaint::Blob& file);

 protected:
  void showEvent(QShowEvent*) override { ask_for_hint(); }
  void hideEvent(QHideEvent*) override { ask_for_hint(); }

 private:
  /// Where a picture comes from. Without a reader, the record loses the picture.
  struct Source {
    PictureReader read = {};
    /// The canvas's mask is cleared when it is taken, or else it would be inpainted.
    bool is_canvas_mask = false;
    /// True for a blank sheet, which the user goes on to draw on.
    bool is_drawing = false;
  };
  using TakeSource = std::function<void(const Source&)>;

  void add_file_source(QPushButton* owner, const TakeSource& take);

  QPushButton* picture_menu(const QString& name, const QString& text, const QString& help,
                            const TakeSource& take);
  QPushButton* mask_menu(const QString& name, const QString& text, const QString& help,
                         const TakeSource& take);
  void add_record(size_t list, const Source& source);
  /// Sets a picture of the record, and stores the record as a step that can be undone.
  void store_record(const QString& label, ControlPlace place, Record record,
                    const std::string& field, const Source& source);
  void set_picture(const std::string& field, const Source& source);
  void remove_record();
  void apply_form();
  void use_model(const std::string& name);

  void show_document();
  void advise(const std::string& setting, const Record& record);
  void download(const std::string& name);
  void ask_for_hint();

  Session& session_;
  Document& document_;
  ControlListView* list_;
  Banner* advice_;
  QCheckBox* shows_hint_;
  /// One of each for every list in kControlLists.
  std::vector<QPushButton*> add_buttons_;
  std::vector<ControlForm*> forms_;
  QPushButton* picture_button_ = nullptr;
  QWidget* record_tools_ = nullptr;
};

}  // namespace overpaint
