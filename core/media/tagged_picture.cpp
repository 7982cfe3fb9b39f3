#include "media/tagged_picture.h"

#include <QColorSpace>
#include <QImage>

#include "base/strings.h"
#include "media/decoding.h"
#include "media/provenance.h"

namespace overpaint {

TaggedPicture decode_tagged_picture(const PictureFile& file) {
  DecodingReport report;
  QImage image = decode_image(file, ColourProfile::Apply, report);
  TaggedPicture tagged{{},
                       image.colorSpace().iccProfile().toStdString(),
                       read_parameters_text(file, image),
                       report.notices};
  if (image.depth() > 32 || image.format() == QImage::Format_Grayscale16)
    tagged.notices.push_back(
        str("The picture ", fs::path(file.name), " gets 8 bits for each colour."));
  image.setColorSpace({});
  const Transparency transparency =
      image.hasAlphaChannel() ? Transparency::Keep : Transparency::Flatten;
  tagged.picture = from_qimage(std::move(image), transparency);
  if (std::ranges::count(tagged.picture.alpha, 255) == std::ssize(tagged.picture.alpha))
    tagged.picture.alpha = {};
  return tagged;
}

std::string encode_tagged_picture(const fs::path& name, const TaggedPicture& tagged) {
  QImage image = view_of(tagged.picture);
  if (!keeps_transparency(name)) image = flattened(std::move(image));
  if (!tagged.profile.empty())
    image.setColorSpace(QColorSpace::fromIccProfile(QByteArray::fromStdString(tagged.profile)));
  return encode_as_it_is(name, image, tagged.parameters);
}

}  // namespace overpaint
