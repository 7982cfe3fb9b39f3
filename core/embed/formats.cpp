#include "embed/formats.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/json.h"
#include "base/numbers.h"
#include "base/strings.h"
#include "base/system.h"

namespace overpaint {
namespace {

using namespace std::string_literals;

std::string numpy_type(const CacheLayout& layout) { return layout.type == "fp32" ? "<f4" : "<f2"; }

std::string npy_header(const std::string& type, const std::vector<int64_t>& shape,
                       const std::string& comment = "") {
  constexpr int64_t kPreamble = 10;
  std::string text = str("{'descr': '", type, "', 'fortran_order': False, 'shape': (", join(shape),
                         shape.size() == 1 ? "," : "", "), }", comment);
  text.resize(round_up(kPreamble + std::ssize(text) + 1, 64) - kPreamble - 1, ' ');
  return "\x93NUMPY\x01\x00"s + little_endian<2>(text.size() + 1) + text + "\n";
}

std::string pickled_text(const std::string& text) {
  return str("X", little_endian<4>(text.size()), text);
}

}  // namespace

int64_t CacheLayout::bytes_of(const ArraySpec& array) const {
  int64_t bytes = type == "fp32" ? 4 : 2;
  for (const int64_t side : array.shape) bytes *= side;
  return bytes;
}

int64_t CacheLayout::row_bytes() const {
  int64_t bytes = 0;
  for (const ArraySpec& array : arrays) bytes += bytes_of(array);
  return bytes;
}

std::string npy_bytes(const CacheLayout& layout, const CacheRow& row) {
  // The pickle is numpy.array({name: numpy.ndarray(shape, type, bytearray(values)), ...}, "O").
  std::string bytes = npy_header("|O", {}, " # " + blank_stamp(layout.origin)) +
                      "\x80\x03"
                      "cnumpy\narray\n(}(";
  bytes.reserve(layout.row_bytes() + 1024);
  for (size_t at = 0; const ArraySpec& array : layout.arrays) {
    bytes += pickled_text(array.name) + "cnumpy\nndarray\n((";
    for (const int64_t side : array.shape) bytes += str("J", little_endian<4>(side));
    bytes += str("t", pickled_text(numpy_type(layout)), "cbuiltins\nbytearray\n(B",
                 little_endian<4>(row[at].size()));
    bytes.append(row[at++]).append("tRtR");
  }
  bytes += str("u", pickled_text("O"), "tR.");
  return bytes;
}

std::string npz_bytes(const CacheLayout& layout, const CacheRow& row) {
  std::string bytes;
  std::string directory;
  const std::string stamp = blank_stamp(layout.origin);
  for (size_t at = 0; const ArraySpec& array : layout.arrays) {
    const std::string name = array.name + ".npy";
    const std::string member = npy_header(numpy_type(layout), array.shape) + row[at++];
    // The zip header's shared fields: version 2.0, no flags, no compression, and a date in 1980.
    const std::string fields = "\x14\0\0\0\0\0\0\0\x21\0"s + little_endian<4>(crc32_of(member)) +
                               little_endian<4>(member.size()) + little_endian<4>(member.size()) +
                               little_endian<2>(name.size());
    // The stamp goes into an extra field, which readers skip and no zip checksum covers.
    const std::string extra = bytes.empty() ? str("op", little_endian<2>(stamp.size()), stamp) : "";
    directory +=
        str("PK\1\2\x14\0"s, fields, std::string(12, '\0'), little_endian<4>(bytes.size()), name);
    bytes.append(str("PK\3\4", fields, little_endian<2>(extra.size()), name, extra)).append(member);
  }
  const std::string count = little_endian<2>(row.size());
  bytes += directory + "PK\5\6\0\0\0\0"s + count + count + little_endian<4>(directory.size()) +
           little_endian<4>(bytes.size()) + "\0\0"s;
  return bytes;
}

ShardBytes::ShardBytes(const CacheLayout& layout, const Texts& keys, const Texts& captions) {
  // JSON keys are written in sorted order, so "_stamp" comes near the start of the file.
  Json header = {{"__metadata__",
                  {{"_stamp", blank_stamp(layout.origin)},
                   {"format", "pt"},
                   {"recipe", layout.recipe},
                   {"keys", json_text(keys)},
                   {"captions", json_text(captions)}}}};
  const char* dtype = layout.type == "fp16" ? "F16" : "BF16";
  if (layout.type == "fp32") dtype = "F32";
  size_t end = 0;
  for (const ArraySpec& array : layout.arrays) {
    std::vector<int64_t> shape = array.shape;
    shape.insert(shape.begin(), std::ssize(keys));
    starts_.push_back(end);
    end += keys.size() * layout.bytes_of(array);
    header[array.name] = {
        {"dtype", dtype}, {"shape", shape}, {"data_offsets", {starts_.back(), end}}};
  }
  std::string text = json_text(header);
  text.resize(round_up(std::ssize(text), 8), ' ');
  bytes = little_endian<8>(text.size()) + text;
  for (size_t& start : starts_) start += bytes.size();
  bytes.resize(bytes.size() + end);
}

void ShardBytes::set_row(size_t index, const CacheRow& row) {
  for (size_t at = 0; at < row.size(); ++at)
    row[at].copy(&bytes[starts_[at] + index * row[at].size()], row[at].size());
}

ShardListing ShardListing::read(const fs::path& path) try {
  const ReadOnlyFile file(path);
  int64_t length = 0;
  file.read(0, &length, sizeof length);
  if (length < 0 || length > file.size()) return {};
  std::string header(length, '\0');
  file.read(sizeof length, header.data(), length);
  const Json metadata = Json::parse(header).at("__metadata__");
  const auto texts = [&](const char* key) {
    return Json::parse(metadata.at(key).get<std::string>()).get<Texts>();
  };
  ShardListing listing{metadata.at("recipe").get<std::string>(), texts("keys"), texts("captions")};
  listing.captions.resize(listing.keys.size());
  return listing;
} catch (const Json::exception&) {
  return {};
}

std::map<std::string, CacheRow> rows_in_shard(const CacheLayout& layout, std::string_view bytes) {
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  const Json header = parse_json(bytes.substr(sizeof length, length), "a shard");
  const Json& metadata = header.at("__metadata__");
  std::map<std::string, CacheRow> rows;
  if (metadata.at("recipe") != layout.recipe) return rows;
  for (size_t index = 0;
       const Json& caption : parse_json(metadata.at("captions").get<std::string>(), "a shard")) {
    CacheRow row;
    for (const ArraySpec& array : layout.arrays) {
      const size_t start =
          sizeof length + length + header.at(array.name).at("data_offsets").at(0).get<size_t>();
      row.emplace_back(
          bytes.substr(start + index * layout.bytes_of(array), layout.bytes_of(array)));
    }
    rows[caption] = std::move(row);
    ++index;
  }
  return rows;
}

}  // namespace overpaint
