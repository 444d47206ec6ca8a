// Hugging Face's config.json.
#include <gmock/gmock.h>

#include <filesystem>

#include "predictors/model/engine_rules.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"
#include "predictors/model/weights.hpp"
#include "support/value.hpp"
#include "tests/helpers.hpp"

namespace kernelsight::testing {
namespace {

using ::testing::HasSubstr;

/// A small Llama, with `changes` laid over its config.json.
Model config_with(const std::string& changes) {
  Value config = parse_yaml(
      "{model_type: llama, num_hidden_layers: 8, hidden_size: 2048, num_attention_heads: 16, num_key_value_heads: 4, "
      "intermediate_size: 8192, vocab_size: 32000, max_position_embeddings: 8192}",
      "base");
  const Value more = parse_yaml(changes, "changes");
  for (const auto& [key, value] : more.entries())
    config.set(key, value);
  return load_model_config(scratch_file("config.json", to_json(config)));
}

Model config_of(const std::string& yaml) {
  return read_model(parse_yaml(yaml, "config.json"));
}

/// The precision of each WeightPart in turn, with * for 16-bit arithmetic.
std::string formats_of(const Model& model, std::initializer_list<WeightPart> parts) {
  std::string text;
  for (const WeightPart part : parts) {
    const WeightFormat format = weight_format(model, default_engine(model), part);
    text += (text.empty() ? "" : " ") + std::string(precision_name(format.precision)) + (format.weight_only ? "*" : "");
  }
  return text;
}

std::string dense_formats(const std::string& block) {
  return formats_of(config_with("{quantization_config: " + block + "}"),
                    {WeightPart::kAttention, WeightPart::kAttentionOutput, WeightPart::kMlp, WeightPart::kLmHead});
}

TEST(Config, AbsentAndNullKeysTakeTheirUsualMeaning) {
  const Model model = config_with("{num_key_value_heads: null, sliding_window: null, intermediate_size: null}");
  EXPECT_EQ(model.kv_heads, 16);
  EXPECT_EQ(model.head_dim, 128);
  EXPECT_EQ(model.mlp_width, 8192);
  EXPECT_EQ(config_with("{torch_dtype: float32}").dtype, Precision::kBf16);
  EXPECT_EQ(config_with("{Head_Dim: 64}").head_dim, 64);
  EXPECT_EQ(config_with("{dtype: float16}").dtype, Precision::kFp16);
  EXPECT_EQ(config_with("{rope_scaling: {type: linear, factor: 4}}").max_length, 32768);
  EXPECT_EQ(config_with("{rope_scaling: {rope_type: llama3, factor: 4}}").max_length, 8192);
}

TEST(Config, AMultimodalModelIsReadFromItsTextPart) {
  const Model model = load_model_config(scratch_file("vl.json", R"({"tie_word_embeddings": true, "limit": Infinity,
      "vision_config": {"hidden_size": 1024}, "text_config": {"model_type": "qwen3_vl_text", "num_hidden_layers": 28,
      "hidden_size": 2048, "num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128,
      "intermediate_size": 6144, "vocab_size": 151936, "max_position_embeddings": 262144}})"));
  EXPECT_EQ(kv_bytes_per_token(model, default_engine(model), 0), 114'688);
  EXPECT_TRUE(model.tied_embeddings);
  ASSERT_EQ(model.warnings.size(), 1);
  EXPECT_THAT(model.warnings[0].message, HasSubstr("vision part is left out"));
}

TEST(Config, WindowsCountOnlyWhereTheyAreOn) {
  EXPECT_EQ(config_with("{sliding_window: 1024, use_sliding_window: false}").local_window, 0);
  EXPECT_EQ(config_with("{sliding_window: 8192}").local_window, 0);
  const Model gemma = config_with("{model_type: gemma2, sliding_window: 1024}");
  EXPECT_TRUE(gemma.layer_kinds[0].local && !gemma.layer_kinds[1].local);
  EXPECT_EQ(gemma.local_context(5000), 1024);
  EXPECT_EQ(config_with("{attention_chunk_size: 1024}").local_context(1030), 6);
}

TEST(Config, ExpertsGoByAnyOfTheirNames) {
  for (const std::string key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
    const Model model = config_with("{" + key + ": 16, num_experts_per_tok: 2, moe_intermediate_size: 512, " +
                                    "n_shared_experts: 2, first_k_dense_replace: 3}");
    EXPECT_EQ(model.experts.count, 16);
    EXPECT_EQ(model.experts.width, 512);
    EXPECT_EQ(model.experts.shared_width, 1024);
    EXPECT_TRUE(!model.layer_kinds[2].moe && model.layer_kinds[3].moe);
  }
}

TEST(Config, QuantisationComesFromItsBlockOrTheFileBeside) {
  const auto weights = [](const std::string& block) {
    return config_with("{quantization_config: " + block + "}").weights;
  };
  EXPECT_EQ(weights("{quant_method: fp8, weight_block_size: [128, 128]}"), Precision::kFp8Block);
  EXPECT_EQ(weights("{quant_method: awq, bits: 4, group_size: 128}"), Precision::kInt4);
  EXPECT_EQ(weights("{quant_method: compressed-tensors, config_groups: {g: {weights: {num_bits: 8, type: float}}}}"),
            Precision::kFp8);
  const std::string beside = scratch_file("hf_quant_config.json",
                                          R"({"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"}})");
  const Model model = config_with("{torch_dtype: bfloat16}");
  std::filesystem::remove(beside);
  EXPECT_EQ(model.weights, Precision::kNvfp4);
  EXPECT_EQ(model.kv_cache, Precision::kFp8);
}

TEST(Config, WhatIsNotModelledOrMakesNoSenseIsRefusedByName) {
  for (const auto& [changes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{num_hidden_layers: 2, layer_types: [linear_attention, full_attention]}", "linear attention"},
           {"{mamba_d_state: 16}", "Mamba2"},
           {"{index_topk: 2048}", "sparse attention"},
           {"{hc_mult: 4}", "hyper-connections"},
           {"{kv_source_layer_ids: [2]}", "DeepSeek-V4.1"},
           {"{num_hidden_layers: 2, layer_types: [conv, full_attention]}", "'conv'"},
           {"{architectures: [BertModel]}", "BertModel"},
           {"{quantization_config: {quant_method: bitsandbytes}}", "bitsandbytes"},
           {"{quantization_config: {quant_method: gptq, bits: 8}}", "int8"},
           {"{hidden_size: 0}", "hidden_size"},
           {"{num_hidden_layers: 1000000000000}", "num_hidden_layers"},
           {"{vocab_size: null}", "vocab_size"},
           {"{num_key_value_heads: 5}", "KV heads"},
           {"{num_experts: 4, num_experts_per_tok: 8}", "8 of 4"}})
    EXPECT_THAT(error_of([&] { config_with(changes); }), HasSubstr(cause)) << changes;
  EXPECT_THAT(config_with("{model_type: novel}").warnings.at(0).message, HasSubstr("'novel' is unknown"));
}

TEST(Config, AGuessPassesOverNoKeyOfExpertsHeadsOrWidths) {
  for (const std::string key : {"moe_expert_count", "num_kv_head_groups", "ff_inner_size"})
    EXPECT_THAT(error_of([&] { config_with("{model_type: novel, " + key + ": 16}"); }), HasSubstr(key));
  EXPECT_THAT(error_of([] { config_with("{model_type: novel, ffn_config: {n_experts: 8}}"); }), HasSubstr("n_experts"));
  EXPECT_THAT(error_of([] { config_with("{experts_total: 8}"); }), HasSubstr("experts_total"));
  EXPECT_EQ(error_of([] { config_with("{model_type: novel, moe_loss_weights: 2, mlp_bias: false, rope_theta: 9}"); }),
            "");
}

TEST(Config, OtherFamiliesHaveTheirPublishedSizes) {
  for (const auto& [billions, yaml] : std::vector<std::pair<double, std::string>>{
           {131.6,
            "{model_type: dbrx, d_model: 6144, n_heads: 48, n_layers: 40, max_seq_len: 32768, vocab_size: 100352, "
            "attn_config: {kv_n_heads: 8}, ffn_config: {ffn_hidden_size: 10752, moe_num_experts: 16, moe_top_k: 4}}"},
           {7.72,
            "{model_type: qwen, hidden_size: 4096, num_attention_heads: 32, num_hidden_layers: 32, kv_channels: 128, "
            "intermediate_size: 22016, vocab_size: 151936, seq_length: 8192}"},
           {9.4,
            "{model_type: chatglm, hidden_size: 4096, num_attention_heads: 32, num_layers: 40, ffn_hidden_size: 13696, "
            "multi_query_group_num: 2, padded_vocab_size: 151552, seq_length: 131072}"},
           {21.8,
            "{model_type: ernie4_5_moe, hidden_size: 2560, num_attention_heads: 20, num_key_value_heads: 4, "
            "num_hidden_layers: 28, intermediate_size: 12288, moe_intermediate_size: 1536, moe_num_experts: 64, moe_k: "
            "6, "
            "moe_num_shared_experts: 2, moe_layer_start_index: 1, vocab_size: 103424, max_position_embeddings: 131072, "
            "tie_word_embeddings: true}"},
           {32.2,
            "{model_type: granitemoehybrid, hidden_size: 4096, num_attention_heads: 32, num_key_value_heads: 8, "
            "num_hidden_layers: 40, attn_layer_indices: [5, 15, 25, 35], mamba_n_heads: 128, mamba_d_head: 64, "
            "mamba_d_state: 128, mamba_n_groups: 1, intermediate_size: 768, shared_intermediate_size: 1536, "
            "num_local_experts: 72, num_experts_per_tok: 10, vocab_size: 100352, max_position_embeddings: 131072, "
            "tie_word_embeddings: true}"},
           {49.1,
            "{model_type: kimi_linear, hidden_size: 2304, num_attention_heads: 32, num_hidden_layers: 27, "
            "intermediate_size: 9216, moe_intermediate_size: 1024, num_experts: 256, num_experts_per_token: 8, "
            "num_shared_experts: 1, first_k_dense_replace: 1, kv_lora_rank: 512, qk_nope_head_dim: 128, "
            "qk_rope_head_dim: 64, v_head_dim: 128, vocab_size: 163840, model_max_length: 1048576, linear_attn_config: "
            "{num_heads: 32, head_dim: 128, short_conv_kernel_size: 4, kda_layers: [1, 2, 3, 5, 6, 7, 9, 10, 11, 13, "
            "14, "
            "15, 17, 18, 19, 21, 22, 23, 25, 26]}}"}})
    EXPECT_NEAR(static_cast<double>(count_parameters(config_of(yaml))) / 1e9, billions, 0.02 * billions) << yaml;
}

TEST(Config, NemotronsLayersAreGivenByLettersOrByName) {
  const std::string sizes =
      "{model_type: nemotron_h, num_hidden_layers: null, mamba_num_heads: 8, mamba_head_dim: 64, ssm_state_size: 16, "
      "n_groups: 2, n_routed_experts: 8, num_experts_per_tok: 2, num_nextn_predict_layers: 1, ";
  const Model letters = config_with(sizes + "hybrid_override_pattern: 'ME*-', mtp_hybrid_override_pattern: '*E'}");
  const Model names =
      config_with(sizes + "layers_block_type: [mamba, moe, attention, mlp], mtp_layers_block_type: [attention, moe]}");
  EXPECT_EQ(to_json(describe_model(letters)), to_json(describe_model(names)));
  ASSERT_EQ(names.layers, 4);
  EXPECT_TRUE(is_recurrent(names.layer_kinds[0].mixer) && !names.layer_kinds[0].has_feed_forward());
  EXPECT_TRUE(names.layer_kinds[1].moe && !names.layer_kinds[1].has_mixer());
  EXPECT_EQ(names.layer_kinds[3].mlp_width, 8192);
  EXPECT_EQ(names.draft.layers.size(), 2);
  EXPECT_EQ(names.warnings.at(0).code, "unmeasured_layers");
}

TEST(Config, ListsByLayerAreReadAsTheirFamiliesMeanThem) {
  EXPECT_EQ(error_of([] { config_with("{attn_type_list: [1, 1, 1, 1, 1, 1, 1, 1]}"); }), "");
  EXPECT_THAT(error_of([] { config_with("{attn_type_list: [0, 0, 0, 1, 0, 0, 0, 1]}"); }), HasSubstr("lightning"));
  const std::string experts = "{num_experts: 8, num_experts_per_tok: 2, moe_layer_freq: [0, 0, 1, 1, 1, 1, 1, 1]";
  const Model marked = config_with(experts + "}");
  EXPECT_TRUE(!marked.layer_kinds[1].moe && marked.layer_kinds[2].moe);
  const Model varied = config_with("{num_attention_heads_per_layer: [16, 32, 32, 32, 16, 32, 32, 32]}");
  EXPECT_EQ(std::get<GroupedAttention>(varied.layer_kinds[1].mixer).heads, 32);
}

TEST(Quantization, WeightOnlyFormatsKeepSixteenBitArithmetic) {
  const std::string nvfp4 = "{num_bits: 4, type: float, group_size: 16}";
  EXPECT_EQ(dense_formats("{config_groups: {g: {weights: " + nvfp4 + ", input_activations: null}}}"),
            "nvfp4* nvfp4* nvfp4* bf16");
  EXPECT_EQ(dense_formats("{config_groups: {g: {weights: " + nvfp4 + ", input_activations: " + nvfp4 + "}}}"),
            "nvfp4 nvfp4 nvfp4 bf16");
  EXPECT_EQ(dense_formats("{config_groups: {g: {weights: {num_bits: 8, type: float}}}}"), "fp8* fp8* fp8* bf16");
  EXPECT_EQ(dense_formats("{quant_algo: W4A16_NVFP4}"), "nvfp4* nvfp4* nvfp4* bf16");
}

TEST(Quantization, AnExemptionOfSomeWeightsLeavesTheRestQuantisedAndSaysSo) {
  for (const std::string pattern :
       {R"(re:model\.layers\.\d\..*)", R"(re:.*layers\.([0-9]|1[0-9])\..*)", "re:.*down_proj"}) {
    const Model model = config_with("{quantization_config: {quant_method: fp8, ignored_layers: ['" + pattern + "']}}");
    EXPECT_EQ(formats_of(model, {WeightPart::kAttention, WeightPart::kMlp}), "fp8 fp8") << pattern;
    EXPECT_FALSE(model.warnings.empty()) << pattern;
  }
  EXPECT_EQ(dense_formats(R"({quant_method: fp8, ignored_layers: ['re:.*layers\.\d+\.mlp.*']})"), "fp8 fp8 bf16 bf16");
}

TEST(Quantization, ACheckpointMayQuantiseOnlyItsCache) {
  const Model model = config_with(
      "{quantization_config: {quant_method: compressed-tensors, kv_cache_scheme: {num_bits: 8, type: float}}}");
  EXPECT_EQ(model.weights, Precision::kBf16);
  EXPECT_EQ(model.kv_cache, Precision::kFp8);
}

TEST(Config, AMisspeltCountOfKvHeadsIsRefused) {
  EXPECT_THAT(error_of([] { config_with("{num_key_value_heads: null, num_kv_head: 4}"); }), HasSubstr("num_kv_head"));
}

TEST(Quantization, EachGroupAppliesToItsTargets) {
  const std::string fp8 = "weights: {num_bits: 8, type: float}, input_activations: {num_bits: 8}";
  const std::string fp4 = "weights: {num_bits: 4, type: float, group_size: 16}, input_activations: {num_bits: 4}";
  const auto groups = [](const std::string& first, const std::string& second) {
    return dense_formats("{config_groups: {a: {" + first + "}, b: {" + second + "}}}");
  };
  for (const auto& [attention, mlp] : std::vector<std::pair<std::string, std::string>>{
           {"['re:.*self_attn.*']", "['re:.*mlp.*']"},
           {"['re:.*(q|k|v|o)_proj$']", "['re:.*(gate|up|down)_proj$']"},
           {R"(['re:model\.layers\.\d+\.self_attn\.[qkvo]_proj'])", "[Linear]"}}) {
    EXPECT_EQ(groups(fp8 + ", targets: " + attention, fp4 + ", targets: " + mlp), "fp8 fp8 nvfp4 bf16") << attention;
    EXPECT_EQ(groups(fp4 + ", targets: " + mlp, fp8 + ", targets: " + attention), "fp8 fp8 nvfp4 bf16") << attention;
  }
}

TEST(Quantization, ModelOptsAndQuarksVariantsLoad) {
  EXPECT_EQ(dense_formats("{quant_algo: FP8_PER_CHANNEL_PER_TOKEN}"), "fp8 fp8 fp8 bf16");
  for (const std::string name : {"FP8_PB_WO", "MXFP8"})
    EXPECT_EQ(dense_formats("{quant_algo: " + name + "}"), "fp8_block fp8_block fp8_block bf16");
  EXPECT_EQ(dense_formats("{quant_algo: MIXED_PRECISION, quantized_layers: {'*.self_attn.o_proj': {quant_algo: FP8}, "
                          "'*.mlp.up_proj': {quant_algo: NVFP4}, lm_head: {quant_algo: W4A16_NVFP4}}}"),
            "bf16 fp8 nvfp4 nvfp4*");
  const std::string quark =
      "{quant_method: quark, exclude: [lm_head, '*self_attn*'], export: {kv_cache_group: ['*k_proj']}, "
      "global_quant_config: {weight: {dtype: fp8_e4m3, qscheme: per_tensor}, input_tensors: {dtype: fp8_e4m3}}}";
  EXPECT_EQ(dense_formats(quark), "bf16 bf16 fp8 bf16");
  EXPECT_EQ(config_with("{quantization_config: " + quark + "}").kv_cache, Precision::kFp8);
  const Model cache_only = config_with("{quantization_config: {quant_algo: null, kv_cache_quant_algo: FP8}}");
  EXPECT_TRUE(cache_only.weights == Precision::kBf16 && cache_only.kv_cache == Precision::kFp8);
}

TEST(Quantization, APrecisionGivenToTheEngineMeansThePublishedBuild) {
  const auto served = [](const std::string& name, Precision asked) {
    Model model = find_model(name);
    model.quantized = quantized_parts(model, served_precision(model, asked));
    model.weights = served_precision(model, asked);
    return formats_of(model, {WeightPart::kAttention, WeightPart::kAttentionOutput, WeightPart::kSharedExperts,
                              WeightPart::kExperts});
  };
  EXPECT_EQ(served("DeepSeek-R1", Precision::kNvfp4), "bf16 nvfp4 nvfp4 nvfp4");
  EXPECT_EQ(served("Kimi-K2.5", Precision::kNvfp4), "bf16 bf16 nvfp4 nvfp4");
  EXPECT_EQ(served("Kimi-K2.5", Precision::kInt4), "bf16 bf16 bf16 int4");
  EXPECT_EQ(served("GLM-5", Precision::kNvfp4), "bf16 bf16 nvfp4 nvfp4");
  EXPECT_EQ(served("Qwen3.5-397B-A17B", Precision::kNvfp4), "bf16 bf16 bf16 nvfp4");
  for (const char* name : {"DeepSeek-R1", "GLM-5", "Qwen3.5-397B-A17B", "MiniMax-M2.5"})
    EXPECT_EQ(served(name, Precision::kFp8), "fp8_block fp8_block fp8_block fp8_block") << name;
}

}  // namespace
}  // namespace kernelsight::testing
