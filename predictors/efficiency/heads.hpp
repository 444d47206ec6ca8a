// The paper's pool of heads. Each predicts log(time / prior's time) from an operating point, and levels off outside
// the range of its training rows.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "predictors/efficiency/features.hpp"

namespace kernelsight {

/// Features in fixed point, on which trees are trained and evaluated.
using Levels = std::array<std::int16_t, kFeatures>;
Levels levels_of(const Features& features);

/// A sum of regression trees, used in place. Each tree is a 32-bit count of nodes, then the nodes in preorder.
struct Forest {
  static constexpr std::uint32_t kMostNodes = 1023;
  /// Levels below `threshold` go to the next node, and others `right` nodes on.
  static std::uint32_t split_node(std::uint32_t feature, std::int16_t threshold, std::uint32_t right);
  static std::uint32_t leaf_node(double value);

  double operator()(const Levels& levels) const;
  bool is_well_formed() const;

  std::string_view words;
  std::shared_ptr<const std::string> owner;  // of `words`, unless they are built into the program
};

/// Clamps features to their range in training, and gives them mean 0 and variance 1.
struct Scaling {
  Features operator()(const Features& features) const;

  Features low{};
  Features high{};
  Features mean{};
  Features gain{};
};

struct Linear {
  double operator()(const Features& scaled) const;

  Features weights{};
  float bias = 0;
};

/// A perceptron with two hidden layers of rectified units. Weights are stored input by input.
struct Perceptron {
  static constexpr std::size_t kFirst = 32;
  static constexpr std::size_t kSecond = 16;
  double operator()(const Features& scaled) const;

  std::array<float, (kFeatures + 1) * kFirst> first{};  // the last input of each layer is 1
  std::array<float, (kFirst + 1) * kSecond> second{};
  std::array<float, kSecond + 1> output{};
};

/// NeuSight's form: eta = 1 / (gamma - alpha / W), with gamma and alpha / gamma logistic in the features.
struct BoundedForm {
  static double logistic(double x);
  Seconds operator()(const OperatingPoint& point, const Features& scaled) const;

  Linear gamma;
  Linear alpha;
  float floor_seconds = 0;
};

inline constexpr std::array<std::string_view, 5> kHeadNames = {"ridge", "boosted", "bagged", "mlp", "bounded"};
using HeadValues = std::array<float, kHeadNames.size()>;

struct Heads {
  /// Each head's output; 0 for those whose weight is 0.
  HeadValues outputs(const OperatingPoint& point, Seconds prior, const HeadValues& weights) const;
  double blended(const OperatingPoint& point, Seconds prior, const HeadValues& weights) const;

  Scaling scaling;
  Linear ridge;
  Forest boosted;
  Forest bagged;
  std::array<Perceptron, 2> networks;
  BoundedForm bounded;
};

/// No head moves a time by more than e to this power.
inline constexpr double kMostHeadOutput = 0.7;

}  // namespace kernelsight
