#include "state/document/guides.h"

#include "layers/masks.h"
#include "media/mask_file.h"
#include "settings/controls.h"
#include "state/background.h"

namespace overpaint {
namespace {

Size size_of(const QRect& area) { return {area.width(), area.height()}; }

/// The pixels as the engine lays them over the frame.
TiledImage laid_over(const PictureFile& file, bool is_mask, const QRect& frame) {
  if (!is_mask)
    return TiledImage(to_qimage(cover(decode_picture(file), size_of(frame))), frame.topLeft());
  const Mask own = read_mask_file(file).mask;
  const Picture scaled =
      cover(grey_picture(own.size, [&](int64_t at) { return own.levels[at]; }), size_of(frame));
  Mask marks{scaled.size, std::vector<uint8_t>(scaled.size.area())};
  for (size_t at = 0; at < marks.levels.size(); ++at) marks.levels[at] = scaled.rgb[3 * at];
  return tiled_mask(marks, frame.topLeft());
}

/// The guide's entry among the document's pictures.
struct GuideEntry {
  GuideEntry(const Document& document, size_t index)
      : controls(document.controls()), references(document.references()) {
    const std::vector<GuidePicture> all = guide_pictures(controls, references);
    if (index < all.size()) picture = all[index];
  }
  GuideEntry(const GuideEntry&) = delete;

  bool has(const Blob& file) const { return picture && picture->file->bytes == file; }

  ControlSettings controls;
  PictureFiles references;
  std::optional<GuidePicture> picture;
};

}  // namespace

std::vector<GuidePicture> guide_pictures(ControlSettings& controls, PictureFiles& references) {
  const std::array kinds{QString("ControlNet %1"), QObject::tr("Picture prompt %1"),
                         QObject::tr("Region %1")};
  std::vector<GuidePicture> pictures;
  for (size_t list = 0; list < kControlLists.size(); ++list) {
    std::optional<Records>& records = controls.*kControlLists.at(list).records;
    const std::string setting = kControlLists.at(list).name;
    for (size_t index = 0; records && index < records->size(); ++index) {
      const QString title = kinds.at(list).arg(index + 1);
      for (auto& [field, value] : (*records)[index].fields) {
        auto* file = std::get_if<PictureFile>(&value);
        if (!file || !file->bytes) continue;
        const bool is_mask = field == "mask";
        pictures.push_back(
            {is_mask && setting != "region" ? QObject::tr("Mask of %1").arg(title) : title, file,
             is_mask, is_mask || setting == "control"});
      }
    }
  }
  for (int number = 0; PictureFile & reference : references)
    pictures.push_back({QObject::tr("Reference %1").arg(++number), &reference, false, false});
  return pictures;
}

ControlSettings reframed_controls(ControlSettings controls, const QRect& frame,
                                  const QRect& new_frame) {
  PictureFiles none;
  const QPoint shift = new_frame.topLeft() - frame.topLeft();
  for (const GuidePicture& picture : guide_pictures(controls, none)) {
    if (!picture.lies_on_canvas) continue;
    const TiledImage pixels = laid_over(*picture.file, picture.is_mask, frame);
    picture.file->bytes =
        picture.is_mask ? mask_png(pixels, new_frame)
                        : png_of(cut(pixels.whole(), {shift.x(), shift.y(), size_of(new_frame)}));
  }
  return controls;
}

GuideEditor::GuideEditor(Document& document, QObject* parent)
    : QObject(parent), document_(document) {
  connect(&document, &Document::artwork_changed, this, &GuideEditor::follow_document,
          Qt::QueuedConnection);
  connect(&document, &Document::layer_chosen, this, [this] { ++latest_; });
}

void GuideEditor::open(size_t index) {
  // The picture that is open now must first get its latest stroke.
  if (is_behind()) {
    connect(
        &document_, &Document::controls_changed, this, [=, this] { open(index); },
        Qt::SingleShotConnection);
    return;
  }
  const GuideEntry entry(document_, index);
  if (!entry.picture || document_.artwork().is_empty()) return document_.set_guide({});
  const auto read = [index, picture = *entry.picture, file = *entry.picture->file,
                     frame = document_.artwork().frame] {
    const TiledImage pixels = picture.lies_on_canvas ? laid_over(file, picture.is_mask, frame)
                                                     : TiledImage::decode(file, frame.topLeft());
    return Guide{index,
                 file.bytes,
                 pixels.revision(),
                 pixels.rect(),
                 {.id = Artwork::kGuideId, .name = picture.title, .pixels = pixels},
                 !picture.lies_on_canvas};
  };
  const auto show = [this, number = ++latest_](const Guide& guide) {
    if (number != latest_) return;
    document_.set_guide(guide);
    follow_document();
  };
  in_background(this, read, show, [this](const QString& cause) {
    document_.set_guide({});
    Q_EMIT document_.failed(cause);
  });
}

void GuideEditor::open_file(const Blob& file) {
  GuideEntry entry(document_, 0);
  const std::vector<GuidePicture> all = guide_pictures(entry.controls, entry.references);
  open(std::ranges::find(all, file,
                         [](const GuidePicture& picture) { return picture.file->bytes; }) -
       all.begin());
}

bool GuideEditor::is_behind() const {
  const std::optional<Guide>& guide = document_.artwork().guide;
  return guide && guide->layer.pixels.revision() != guide->revision &&
         GuideEntry(document_, guide->index).has(guide->file);
}

void GuideEditor::follow_document() {
  const std::optional<Guide>& guide = document_.artwork().guide;
  if (!guide) return;
  const GuideEntry entry(document_, guide->index);
  if (!entry.has(guide->file) && document_.artwork().current == Artwork::kGuideId)
    return open(guide->index);
  if (is_behind() && !is_storing_ && !document_.is_in_stroke()) store();
}

void GuideEditor::store() {
  is_storing_ = true;
  const auto encode = [guide = document_.artwork().guide.value()] {
    const TiledImage& pixels = guide.layer.pixels;
    return pixels.is_mask() ? mask_png(pixels, guide.area) : png_of(pixels.copy(guide.area));
  };
  const auto take = [this, guide = document_.artwork().guide.value()](const Blob& file) {
    is_storing_ = false;
    const std::optional<Guide>& present = document_.artwork().guide;
    const GuideEntry entry(document_, guide.index);
    // If the user has drawn on or undone meanwhile, this file is out of date.
    const bool is_wanted = !document_.is_in_stroke() && present && present->layer == guide.layer;
    if (!is_wanted || !entry.has(guide.file)) return follow_document();
    Guide stored = guide;
    stored.file = entry.picture->file->bytes = file;
    stored.revision = guide.layer.pixels.revision();
    document_.store_guide(stored, entry.controls, entry.references);
  };
  in_background(this, encode, take, [this](const QString& cause) {
    is_storing_ = false;
    Q_EMIT document_.failed(cause);
  });
}

}  // namespace overpaint
