// Preprocessors that need no weights. Their lines are white on black, as ControlNets take them.
#pragma once

#include "media/picture.h"

namespace overpaint {

/// The same edges as OpenCV's Canny with its defaults.
Picture canny(const Picture& picture, int low, int high);
/// What is darker than its surroundings, as controlnet_aux's LineartStandardDetector finds it.
Picture line_art(const Picture& picture);
/// Bold lines, from a difference of Gaussians.
Picture scribble(const Picture& picture);

/// True for dark lines on light paper.
bool is_drawing(const Picture& picture);
/// True if many of the pixels have a colour, which no map of lines has.
bool is_colourful(const Picture& picture);
Picture inverted(Picture picture);

}  // namespace overpaint
