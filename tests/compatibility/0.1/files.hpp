// Every call of release 0.1's io/, and its stored formats. Its record was made with that release's headers.
#pragma once

#include <fstream>
#include <samebits/io/safetensors.hpp>
#include <sstream>

#include "compatibility/transcript.hpp"

namespace test::compatibility {

inline std::string bytes_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

namespace release_0_1 {

inline void files(transcript& record, const std::string& fixtures, const std::filesystem::path& draft) {
  NOTE(sb::exact_accumulator<float>::from_bytes(bytes_of(fixtures + "/accumulator-v1.f32")).to_bytes());
  NOTE(sb::exact_accumulator<double>::from_bytes(bytes_of(fixtures + "/accumulator-v1.f64")).value());

  const sb::io::safetensors stored(fixtures + "/samebits-0.1.safetensors");
  NOTE(stored.path().filename().string(), stored.names(), stored.metadata().at("note"), stored.contains("scalar"));
  NOTE(stored.shape("empty"), stored.dtype("scalar"), stored.read<double>("scalar"));
  NOTE(stored.read<std::int16_t>("\u00e9tapes"));
  const sb::io::array<float> matrix = stored.read<float>("matrix");
  NOTE(matrix.shape(), matrix.size(), *matrix.data(), matrix.end() - matrix.begin(), sb::digest(matrix.matrix()));
  NOTE(throws<sb::io::file_error, std::runtime_error>([&] { return stored.read<float>("absent"); }));

  const gru_values<float> pass(1, 3, 2);
  const std::vector<sb::io::named_tensor> tensors = {{"g.weight_ih_l0", pass.weights.weight_ih},
                                                     {"g.weight_hh_l0", pass.weights.weight_hh},
                                                     {"fc.weight", matrix},
                                                     {"other", pass.all, {2, 3, 7}}};
  NOTE_AFTER(bytes_of(draft), sb::io::write_safetensors(draft, tensors, {{"key", "value"}}));
  const sb::io::safetensors model(draft);
  std::vector<float> h(4);
  const auto x = sb::time_major(pass.all.data(), 5, 2, 3);
  NOTE_AFTER(h, sb::io::load_linear<float>(model, "fc")(x.step(0), sb::row_major(h.data(), 2, 2)));
  NOTE_AFTER(h, sb::io::load_gru<float>(model, "g")(x, sb::time_major(h.data(), 1, 2, 2)));
  NOTE_AFTER(h, sb::io::load_gru_cell<float>(model, "g").step(x.step(1), sb::row_major(h.data(), 2, 2)));
}

}  // namespace release_0_1
}  // namespace test::compatibility
