#include "server/services.h"

#include "server/pictures.h"

namespace overpaint::server {

std::vector<ApiPicture> Services::generate(const std::vector<Request>& batches,
                                           RunningJob& job) const {
  std::vector<ApiPicture> pictures;
  for (int index = 0; const Request& batch : batches) {
    job.start_batch(index++, static_cast<int>(batches.size()));
    try {
      const reply::Generation made = engine.run(jobs::kGenerate, batch, job);
      for (uint64_t number = 0; const Blob& png : made.attachments)
        pictures.push_back({png, nth_picture(made.settings, number++)});
    } catch (const Cancelled&) {
      break;
    }
  }
  return pictures;
}

void check_amount(const Request& request, const std::string& field) {
  const int count = request.count.value_or(1);
  if (count > kMaxApiPictures)
    throw ApiError(kUnprocessable,
                   str("The field ", field, " asks for ", count, " pictures, over the limit of ",
                       kMaxApiPictures, "."),
                   field);
  Request sized = request;
  sized.size = request.size.value_or(Size{1024, 1024});
  const int64_t area = std::max(second_pass_of(sized).size.value().area(),
                                request.mask ? size_of(request.image.value()).area() : 0);
  if (count * area > kMaxApiResultPixels)
    throw ApiError(kUnprocessable,
                   str("The pictures would have ", count * area,
                       " pixels together, over the limit of ", kMaxApiResultPixels, "."),
                   field);
}

}  // namespace overpaint::server
