#include "batch/summary.h"

#include <QImageReader>
#include <QPainter>
#include <cmath>

#include "base/errors.h"
#include "base/numbers.h"
#include "batch/outputs.h"
#include "media/picture.h"

namespace overpaint {
namespace {

constexpr int64_t kMaxGridCells = 2500;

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
    for (const std::string& column : columns)
      cells.push_back(csv_cell(bare_text(row.value(column, Json("")))));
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

/// File names come from the preset, and all other values from the resolved request.
Json settings_for_manifest(const BatchItem& item, const std::optional<OutputRecord>& finished) {
  Json row = finished ? finished->settings : settings_to_json(item.request);
  row.update(settings_to_json(settings_of(Scope::Model, item.request)));
  row.update(settings_to_json(settings_of(Scope::Addition, item.request)));
  for (const auto& [name, input] : {std::pair("image", item.image), {"mask", item.mask}}) {
    if (!input.empty()) row[name] = input.string();
  }
  return row;
}

/// Skips an unchanged file, so that a finished batch can run again in a read-only or full folder.
std::string write_if_changed(const fs::path& path, const std::string& bytes) {
  if (file_stamp(path).empty() || read_file(path, kGibibyte) != bytes) write_file(path, bytes);
  return path;
}

}  // namespace

std::string missing_reason(const BatchItem& item) {
  return str(
      "The file ", files_of(item).back(),
      " was removed while the batch ran, or it or its input was changed. Run the batch again.");
}

Json write_summary(const Batch& batch, const Failures& failures, const SummaryOptions& options) {
  const fs::path folder = batch.folder();
  Json summary = {{"outputs", Json::array()}, {"grid", nullptr}};
  std::vector<Json> rows;
  std::vector<fs::path> pictures;
  std::string keys;
  std::string missing;
  KeyUpgrades upgrades(folder);
  for (int64_t index = 0; index < batch.size(); ++index) {
    BatchItem item = batch.item(index);
    options.add_weights(item);
    const fs::path file = files_of(item).back();
    const std::string name = file.lexically_relative(folder);
    const std::optional<OutputRecord> finished = finished_record(item);
    Json& row = rows.emplace_back(settings_for_manifest(item, finished));
    row.update({{"index", index + 1}, {"output", name}, {"status", "waiting"}, {"error", ""}});
    if (finished) {
      row["status"] = "done";
      summary["outputs"].push_back(file.string());
    } else if (failures.contains(index)) {
      row.update({{"status", "failed"}, {"error", failures.at(index)}});
    } else if (missing.empty()) {
      missing = missing_reason(item);
    }
    pictures.push_back(finished && file == item.output ? file : "");
    const bool is_old = finished && !finished->old_key.empty();
    if (is_old) upgrades.add(finished->old_key, item);
    keys += is_old ? finished->old_key : item.key + name;
  }
  // The name holds a hash of the batch, so that batches in one folder keep separate manifests.
  const std::string stem = batch.preset().name + "-" + sha256_text(keys).substr(0, 6);
  make_folder(folder);
  upgrades.save();
  summary["manifest"] = write_if_changed(folder / (stem + ".csv"), manifest_of(rows));
  if (std::ranges::any_of(batch.preset().axes, &Axis::is_swept) && batch.size() <= kMaxGridCells &&
      !std::ranges::max(pictures).empty()) {
    summary["grid"] =
        write_if_changed(folder / (stem + "-grid.png"), encode_png(grid_of(batch, pictures)));
  }
  if (!missing.empty() && !options.allows_waiting) throw Error("", missing);
  return summary;
}

}  // namespace overpaint
