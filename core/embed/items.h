// What an embedding job's input lists. It is read as a stream, however long it is.
#pragma once

#include "embed/tables.h"

namespace overpaint {

struct CaptionItem {
  /// Names it in an index, and in a mirrored tree: the picture's relative path, or else its number.
  std::string key;
  /// Empty for a bare prompt.
  std::string picture;
  /// Where its caption is; empty if `caption` holds it.
  std::string caption_file;
  std::string caption;
  /// Why it has none.
  std::string problem;
  bool is_missing = false;
  /// True if the caption's file has text after its first line.
  bool has_more_lines = false;

  /// Sets `caption`, or else `problem`.
  void read_caption();
};

/// Throws InputError.
void each_caption_item(
    const EmbedRequest& request, const std::function<void(CaptionItem)>& visit,
    const Notify& notify = [](const std::string&) {});

/// The input's full path. For a frozen list, it is that of the input which was frozen.
std::string original_input(const EmbedRequest& request);

/// Saves the items as they are now, in a file that can be given as the input. Captions that lie
/// beside pictures are still read from there.
fs::path freeze_items(const EmbedRequest& request, const fs::path& folder);

}  // namespace overpaint
