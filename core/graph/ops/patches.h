// The ops that move values between pixels and channels.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// Turns each patch of 2x2 pixels into one pixel with four times the channels.
struct Patchify {
  /// True if a patch's values are in the order (y, x, channel), and false for (channel, y, x).
  bool channels_last = false;

  static constexpr Info kInfo{.name = "patchify", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"channels_last", &Patchify::channels_last}};

  Shape result(const Operands& in) const {
    in.require(in[0].height % 2 == 0 && in[0].width % 2 == 0, "cuts an odd size into patches");
    return {in[0].batch, in[0].height / 2, in[0].width / 2, 4 * in[0].channels};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Undoes Patchify.
struct Unpatchify {
  bool channels_last = false;

  static constexpr Info kInfo{.name = "unpatchify", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"channels_last", &Unpatchify::channels_last}};

  Shape result(const Operands& in) const {
    in.require_divisible(in[0].channels, 4, "pixels");
    return {in[0].batch, 2 * in[0].height, 2 * in[0].width, in[0].channels / 4};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// The shortcut around a down block of Wan's VAE, diffusers' AvgDown3D, for one frame. It averages
/// groups of a patch's values down to the node's channels.
struct AverageDown {
  int side = 2;
  /// 2 if the level also halves the frames of a video, and otherwise 1.
  int frames = 1;

  static constexpr Info kInfo{.name = "average_down", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"side", &AverageDown::side},
                                      Field{"frames", &AverageDown::frames}};

  Shape result(const Operands& in) const {
    in.require((side == 1 || side == 2) && (frames == 1 || frames == 2) &&
                   in[0].height % side == 0 && in[0].width % side == 0 &&
                   in[0].channels * frames * side * side % in.declared.channels == 0,
               "has a shortcut that does not fit");
    return {in[0].batch, in[0].height / side, in[0].width / side, in.declared.channels};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// The shortcut around an up block of Wan's VAE, diffusers' DupUp3D, for one frame. It repeats the
/// channels until they fill a patch of 2x2 pixels with the node's channels.
struct RepeatUp {
  int frames = 1;

  static constexpr Info kInfo{.name = "repeat_up", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"frames", &RepeatUp::frames}};

  Shape result(const Operands& in) const {
    in.require(
        (frames == 1 || frames == 2) && in.declared.channels * frames * 4 % in[0].channels == 0,
        "has a shortcut that does not fit");
    return {in[0].batch, 2 * in[0].height, 2 * in[0].width, in.declared.channels};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op
