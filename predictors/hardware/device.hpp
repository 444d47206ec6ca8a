// A GPU's datasheet, and the catalog of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/units.hpp"

namespace kernelsight {

class Value;

enum class GpuArchitecture { kAmpere, kAda, kHopper, kBlackwell, kBlackwellRtx };

struct Device {
  std::string id;
  std::string name;
  /// The catalog device whose measurements, host constants and links apply: `id` for a catalog device, the base of
  /// an edited one, empty for a bare datasheet.
  std::string base_id;
  GpuArchitecture architecture = GpuArchitecture::kHopper;
  double compute_capability = 0;
  FlopsPerSecond bf16_flops = 0;  // dense peaks; 0 where the precision is unsupported
  FlopsPerSecond fp8_flops = 0;
  FlopsPerSecond fp4_flops = 0;
  FlopsPerSecond fp32_flops = 0;
  Bytes memory = 0;  // what CUDA reports as the total, which is what vLLM divides
  BytesPerSecond memory_bandwidth = 0;
  int sm_count = 0;
  Bytes l2_cache = 0;
  Bytes shared_memory_per_sm = 0;
  double clock_hertz = 0;
  BytesPerSecond nvlink_bandwidth = 0;  // each direction; 0 without NVLink
  int pcie_generation = 0;
  double power_limit_watts = 0;  // 0 if unknown
};

const std::vector<Device>& device_catalog();

/// By id or a common spelling ("H100", "NVIDIA H100 80GB HBM3"). Throws InputError with the nearest id.
const Device& find_device(std::string_view name);

/// Whether a name of hardware could be a slip for a known one. A name with another part number, or with words that the
/// known one lacks, is another product.
bool names_same_part(std::string_view typed, std::string_view known);

/// A name, an inline datasheet, or `{base: NAME, ...}` with some figures replaced or scaled.
Device read_device(const Value& value);

/// The datasheet as a map that read_device reads back.
Value describe_device(const Device& device);

/// "ampere", "ada", "hopper", "blackwell" or "blackwell-rtx".
std::string_view architecture_name(GpuArchitecture architecture);

}  // namespace kernelsight
