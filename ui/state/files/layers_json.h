// The layers in a project's file. docs/formats.md describes the JSON.
#pragma once

#include "base/config.h"
#include "state/document/artwork.h"

namespace overpaint {

/// Stores a file under the SHA-256 of what it shows, unless it has been stored already, and returns
/// its name. `encode` makes the file's bytes.
using StorePart =
    std::function<std::string(const std::string& hash, const std::function<Blob()>& encode)>;
using ReadPart = std::function<Blob(const std::string& name)>;

/// Each tile is a PNG of its own, so that a stroke changes only a few of the files.
Json canvas_to_json(const Artwork& artwork, const StorePart& store);
/// Throws InputError.
Artwork canvas_from_json(const Config& canvas, const ReadPart& read);

}  // namespace overpaint
