#include "batch/summary.h"

#include <QImageReader>
#include <QPainter>
#include <cmath>

#include "base/strings.h"
#include "batch/outputs.h"
#include "media/picture.h"

namespace overpaint {
namespace {

constexpr int64_t kMostGridCells = 2500;

std::string csv_cell(std::string text) {
  // A spreadsheet would run the first kind as a formula, and round the second.
  const bool is_formula =
      std::string_view("=+-@").find(trimmed(text).substr(0, 1)) != std::string_view::npos &&
      !trimmed(text).empty();
  const bool is_long_number =
      text.size() > 15 && text.find_first_not_of("0123456789") == std::string::npos;
  if (is_formula || is_long_number) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  std::string quoted(1, '"');
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string manifest_of(const std::vector<Json>& rows) {
  Texts columns{"index", "output", "status", "error"};
  for (const Setting& setting : all_settings()) {
    const auto has_it = [name = std::string(setting.name)](const Json& row) {
      return row.contains(name);
    };
    if (setting.scope != Scope::Job && std::ranges::any_of(rows, has_it))
      columns.emplace_back(setting.name);
  }
  std::string text = "\xEF\xBB\xBF" + join(columns, ",") + "\r\n";
  for (const Json& row : rows) {
    Texts cells;
    for (const std::string& column : columns) {
      const Json value = row.value(column, Json(""));
      cells.push_back(csv_cell(bare_text(value)));
    }
    text += join(cells, ",") + "\r\n";
  }
  return text;
}

/// `pictures` has an empty path for each that is missing.
QImage grid_of(const Batch& batch, const std::vector<fs::path>& pictures) {
  constexpr int kGap = 6;
  constexpr int kTop = 48;
  const auto columns = static_cast<int>(batch.columns());
  const auto rows = static_cast<int>(batch.size() / columns);
  const int side = std::min(
      {384, static_cast<int>(6000 / std::sqrt(batch.size())), 30'000 / std::max(columns, rows)});
  const QSize shape = QImageReader(std::ranges::max(pictures).c_str()).size().expandedTo({1, 1});
  const QSize cell =
      shape.scaled(shape.boundedTo({side, side}).expandedTo({96, 96}), Qt::KeepAspectRatio)
          .expandedTo({1, 1});
  const int left = batch.preset().axes.size() > 1 ? 180 : kGap;
  QImage grid(left + columns * (cell.width() + kGap), kTop + rows * (cell.height() + kGap),
              QImage::Format_RGB32);
  grid.fill(Qt::white);
  QPainter painter(&grid);
  QFont font = painter.font();
  font.setPixelSize(15);
  painter.setFont(font);
  for (int index = 0; index < batch.size(); ++index) {
    const QRect place(QPoint(left + index % columns * (cell.width() + kGap),
                             kTop + index / columns * (cell.height() + kGap)),
                      cell);
    const auto label = [&](const QRect& room, int alignment, const std::string& text) {
      painter.drawText(room, alignment | Qt::TextWordWrap, QString::fromStdString(text));
    };
    if (index < columns)
      label({place.left(), 0, cell.width(), kTop}, Qt::AlignCenter, batch.column_label(index));
    if (index % columns == 0)
      label({kGap, place.top(), left - 3 * kGap, cell.height()}, Qt::AlignRight | Qt::AlignVCenter,
            batch.row_label(index / columns));
    painter.fillRect(place, QColor(0xeeeeee));
    if (pictures[index].empty()) continue;
    const QImage picture =
        QImage(pictures[index].c_str()).scaled(cell, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    painter.drawImage(
        place.topLeft() +
            QPoint(cell.width() - picture.width(), cell.height() - picture.height()) / 2,
        picture);
  }
  return grid;
}

}  // namespace

Json write_summary(const Batch& batch, const Failures& failures) {
  const fs::path folder = batch.folder();
  Json summary = {{"outputs", Json::array()}, {"grid", nullptr}};
  std::vector<Json> rows;
  std::vector<fs::path> pictures;
  std::string keys;
  for (int64_t index = 0; index < batch.size(); ++index) {
    const BatchItem item = batch.item(index);
    const fs::path file = files_of(item).back();
    const std::optional<Json> finished = finished_settings(item);
    // Files are named as the preset names them, and the rest as the engine settled it.
    Json& row = rows.emplace_back(finished.value_or(Json::object()));
    row.update(settings_to_json(settings_of(Scope::Model, item.request)));
    row.update(settings_to_json(settings_of(Scope::Addition, item.request)));
    if (!finished) row.update(settings_to_json(item.request));
    for (const auto& [name, input] : {std::pair("image", item.image), {"mask", item.mask}}) {
      if (!input.empty()) row[name] = input.string();
    }
    const bool has_failed = !finished && failures.contains(index);
    row.update({{"index", index + 1},
                {"output", file.lexically_relative(folder).string()},
                {"status", finished     ? "done"
                           : has_failed ? "failed"
                                        : "waiting"},
                {"error", has_failed ? failures.at(index) : ""}});
    if (finished) summary["outputs"].push_back(file.string());
    pictures.push_back(finished && file == item.output ? file : "");
    keys += item.key;
  }
  // Named for this very batch, so that it takes the place of no other's.
  const std::string stem = batch.preset().name + "-" + sha256_text(keys).substr(0, 6);
  make_folder(folder);
  summary["manifest"] = (folder / (stem + ".csv")).string();
  write_file(summary["manifest"].get<std::string>(), manifest_of(rows));
  if (std::ranges::none_of(batch.preset().axes, &Axis::is_swept) || batch.size() > kMostGridCells ||
      std::ranges::max(pictures).empty())
    return summary;
  summary["grid"] = (folder / (stem + "-grid.png")).string();
  write_file(summary["grid"].get<std::string>(), encode_png(grid_of(batch, pictures)));
  return summary;
}

}  // namespace overpaint
