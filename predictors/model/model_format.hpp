// The two formats that describe a model: KernelSight's own, and Hugging Face's config.json.
#pragma once

#include <string>

#include "predictors/model/model.hpp"

namespace kernelsight {

inline constexpr int kMostLayers = 4096;
inline constexpr int kMostHeads = 4096;
inline constexpr int kMostExperts = 65536;
inline constexpr int kMostWidth = 1 << 20;
inline constexpr int kMostVocabulary = 1 << 23;
inline constexpr int kMostLength = 1 << 30;
inline constexpr int kMostConvolution = 64;
inline constexpr int kMostStreams = 64;
inline constexpr int kMostDraftModules = 16;

/// Reads a map in the catalog's format whose `base` has been merged in.
Model read_model_shape(const Value& shape);

/// Gives each layer its kind, and the model its draft module. The layers' `local` and `moe` hold the defaults.
void read_layer_kinds(const Value& shape, Model& model);
/// Whether `local`, `experts` and `latent` do not describe every layer.
bool needs_layer_kinds(const Model& model);
void describe_layer_kinds(const Model& model, Value& shape);

/// `quantization_file` is the hf_quant_config.json beside it, or nullptr.
Model read_hugging_face_config(const Value& config, const Value* quantization_file, const std::string& name);

/// Sets the model's precisions from a `quantization_config`, or from the `quantization` of hf_quant_config.json.
void read_quantization(const Value& quantization, Model& model);

/// Refuses, at `source`, figures that contradict each other, and warns of layers that no measurement covers.
void finish_model(Model& model, const Value& source);

/// Records what the model's description leaves out or simplifies.
void add_note(Model& model, const std::string& note);

}  // namespace kernelsight
