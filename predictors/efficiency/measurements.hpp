// A device's folder of measured tables, as `measure` writes it and as the corpus holds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "predictors/kernels/demand.hpp"
#include "predictors/kernels/kernel_table.hpp"

namespace kernelsight {

struct Measurement {
  Kernel kernel;
  Seconds time = 0;
};

/// The rows of one family and precision from one source. Sources differ by 6-17%, so they are not pooled.
struct Sweep {
  Family family = Family::kGemm;
  Precision precision = Precision::kBf16;
  bool stand_in = false;
  Harness harness = Harness::kMicrobenchmark;
  std::string source;
  std::vector<Measurement> rows;
};

struct Measurements {
  Device device;
  std::vector<Sweep> sweeps;
};

/// Up to `count` different indices below `size`, spread over the range.
std::vector<std::size_t> spread_sample(std::size_t size, std::size_t count);

/// Whether it is of other kernels than those that vLLM runs.
bool is_foreign(const Sweep& sweep);

bool holds_tables(const std::string& folder);
/// A hash of the folder's tables, and of no other file in it.
std::uint64_t hash_tables(const std::string& folder);
/// The folders in `folder` that hold tables, by name.
std::vector<std::string> device_folders(const std::string& folder);

/// The device that a folder says it holds: by its device.yaml, by its name, or by its row in ../devices.csv.
std::optional<Device> device_of_folder(const std::string& folder);

/// Of each family, precision and harness, the source with most rows. An outdated one is kept only if it is alone.
std::vector<Sweep> read_sweeps(const std::string& folder, const Device& device);

/// `folder` holds the tables, or a folder of them for each device. Throws InputError if they are of another device.
Measurements read_measurements(const std::string& folder, const Device& device);

}  // namespace kernelsight
