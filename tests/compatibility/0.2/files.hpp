// Every call that release 0.2 added to io/, and its stored formats.
#pragma once

#include <samebits/io/checkpoint.hpp>
#include <samebits/io/npy.hpp>

#include "compatibility/0.1/files.hpp"

namespace test::compatibility::release_0_2 {

inline void files(transcript& record, const std::string& fixtures, const std::filesystem::path& draft) {
  const sb::io::npy_file stored(fixtures + "/samebits-0.2.npy");
  NOTE(stored.shape(), stored.dtype(), stored.read<double>(), sb::io::read_npy<float>(fixtures + "/samebits-0.2.npy"));
  auto mean = data<double>(1, 6);
  const sb::io::npy_options options = {.shape = {{3, 2}}, .fortran_order = true, .big_endian = true, .version = 2};
  NOTE_AFTER(bytes_of(draft), sb::io::write_npy(draft, mean, options));
  NOTE(sb::io::read_npy<float>(draft, sb::io::read_options{.narrow = true}));
  NOTE_AFTER(bytes_of(draft), sb::io::write_npy(draft, std::int32_t{-5}));

  std::vector<float> weight(6);
  mean.resize(2);
  const std::vector<sb::io::checkpoint_tensor> state = {{"weight", sb::row_major(weight.data(), 2, 3)}, {"mean", mean}};
  const sb::io::checkpoint_settings settings = {{"seed", "42"}};
  const sb::io::training_place place =
      sb::io::load_checkpoint(fixtures + "/checkpoint-v1.safetensors", state, settings);
  NOTE(place.step, place.epoch, place.sample, weight, mean);
  NOTE_AFTER(weight, sb::io::save_checkpoint(draft, state, place), sb::io::load_checkpoint(draft, state));

  const auto contents = [](const sb::imported_gru<float>& layer) {
    const sb::gru_weights<float> w = layer.weights().at(0);
    return std::vector{sb::digest(w.weight_ih), sb::digest(w.weight_hh), sb::digest(w.bias_ih), sb::digest(w.bias_hh)};
  };
  NOTE(contents(sb::io::load_keras_gru<float>(sb::io::safetensors(fixtures + "/keras-gru.safetensors"), "gru")));
  NOTE(contents(sb::io::load_onnx_gru<float>(sb::io::safetensors(fixtures + "/onnx-gru.safetensors"), "gru")));
}

}  // namespace test::compatibility::release_0_2
