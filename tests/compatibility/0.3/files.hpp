// Every call that has been added to io/ since release 0.2.
#pragma once

#include <samebits/io/npy.hpp>
#include <samebits/io/pytorch.hpp>

#include "compatibility/0.1/files.hpp"

namespace test::compatibility::release_0_3 {

/// It makes no path from another, because libstdc++ does inexact arithmetic to do that.
inline void files(transcript& record, const std::string& fixtures, const std::string& draft) {
  const std::string stored = bytes_of(fixtures + "/samebits-0.2.npy");
  sb::io::write_npy(draft, std::int32_t{-5});
  std::ofstream(draft, std::ios::binary | std::ios::app) << stored;
  std::vector<sb::io::npy_file> arrays = sb::io::npy_arrays(draft);
  NOTE(arrays.size(), arrays.at(0).read<std::int32_t>(), arrays.at(1).shape(), arrays.at(1).read<float>());
  // Windows does not replace a file that is open.
  arrays.clear();

  const std::string folder = draft + "-shards";
  const std::string index = folder + "/model.safetensors.index.json";
  const std::vector<float> values = data<float>(1, 2);
  std::filesystem::create_directory(folder);
  sb::io::write_safetensors(folder + "/a.safetensors", {{"fc.weight", values, {2, 1}}}, {{"format", "pt"}});
  sb::io::write_safetensors(folder + "/b.safetensors", {{"fc.bias", values}});
  std::ofstream(index) << R"({"weight_map": {"fc.weight": "a.safetensors", "fc.bias": "b.safetensors"}})";
  NOTE(sb::io::safetensors(index).names(), sb::io::safetensors(index).metadata().at("format"));
  NOTE(sb::io::safetensors(folder).read<float>("fc.bias"), sb::io::safetensors(folder).shape("fc.weight"));

  const auto stored_16 = sb::io::safetensors(folder).read<sb::bfloat16>("fc.bias", {.narrow = true});
  sb::io::write_npy(draft, stored_16);
  NOTE(sb::io::npy_file(draft).dtype(), sb::digest(sb::io::read_npy<sb::bfloat16>(draft)));
  NOTE(sb::io::load_linear<sb::float16>(sb::io::safetensors(folder), "fc", {.narrow = true}).output_size());
}

}  // namespace test::compatibility::release_0_3
