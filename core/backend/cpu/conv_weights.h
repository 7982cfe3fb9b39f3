#pragma once

#include "backend/cpu/kernels.h"
#include "backend/quantised_weight.h"

namespace overpaint::cpu {

at::Tensor pad_to_multiple(const at::Tensor& x, int64_t axis, int64_t multiple);

/// A convolution's weights, packed for both the direct kernel and Winograd's.
class ConvWeights {
 public:
  ConvWeights(const op::Conv& conv, const Binding& binding);

  /// True if the products are in int16.
  bool are_integers() const { return layout_.integers; }

  int64_t panels() const { return layout_.panels; }

  void attach(Convolution& conv) const;

  /// Null unless the weight stays quantised. Its panels must then be unpacked for each product.
  const QuantisedWeight* quantised() const { return quantised_ ? &*quantised_ : nullptr; }
  int64_t panel_words() const { return layout_.weights(1); }
  QuantisedLayer quantised_layer() const;

  /// The packed tensor holds the panels, then their scales, then the balance. For a quantised
  /// weight it has no panels, and ends with the reciprocal of the balance.
  struct Layout {
    Layout(const op::Conv& conv, const Binding& binding,
           const std::optional<QuantisedWeight>& quantised);

    int64_t weights(int64_t panel) const { return panel * taps * tap_words * width; }
    int64_t scales(int64_t panel) const { return weights(stored_panels) + panel * groups * width; }
    int64_t balance() const { return scales(panels); }
    int64_t size() const { return balance() + (integers ? 2 * tap_words : 0); }

    bool integers;
    bool gated;
    int64_t width;
    int64_t panels;
    int64_t stored_panels;
    int64_t taps;
    int64_t tap_words;
    int64_t group_words;
    int64_t groups;
  };

 private:
  at::Tensor measure_quantised(const Routines& routines) const;

  std::optional<QuantisedWeight> quantised_;
  Layout layout_;
  at::Tensor packed_;
  at::Tensor bias_;
};

}  // namespace overpaint::cpu
