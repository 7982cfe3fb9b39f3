// The items of an embedding job's input. They are streamed, so the input may be of any length.
#pragma once

#include "embed/tables.h"

namespace overpaint {

struct CaptionItem {
  /// The item's name in the index and the output tree: its picture's relative path, or its number.
  std::string key;
  /// The picture's path; empty for a prompt without a picture.
  std::string picture;
  /// The caption file's path; empty if the input itself holds the caption.
  std::string caption_file;
  std::string caption;
  /// Why the caption could not be read; empty if it could.
  std::string problem;
  bool is_missing = false;
  /// True if the caption's file has text after its first line.
  bool has_more_lines = false;

  /// Reads `caption_file` into `caption`. On failure it sets `problem` instead of throwing.
  void read_caption();
};

/// Calls `visit` for each item of the request's input, in order. Throws InputError.
void each_caption_item(
    const EmbedRequest& request, const std::function<void(CaptionItem)>& visit,
    const Notify& notify = [](const std::string&) {});

/// Returns the input's full path. For a frozen list, returns the path that it was made from.
std::string original_input(const EmbedRequest& request);

/// Saves a snapshot of the item list in `folder`, and returns its path, which can be given as an
/// input. Caption files are not copied, and are still read from where they are.
fs::path freeze_items(const EmbedRequest& request, const fs::path& folder);

}  // namespace overpaint
