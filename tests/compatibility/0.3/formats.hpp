// The files that release 0.3 stored, in the formats that it added.
#pragma once

#include <samebits/io/npy.hpp>
#include <samebits/io/safetensors.hpp>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

inline void formats(transcript& record, const std::string& fixtures) {
  const sb::io::safetensors stored(fixtures + "/samebits-0.3.safetensors");
  NOTE(stored.dtype("brain"), stored.shape("brain"), sb::digest(stored.read<sb::bfloat16>("brain")));
  NOTE(stored.dtype("half"), stored.shape("half"), sb::digest(stored.read<sb::float16>("half")));
  const sb::io::npy_file array(fixtures + "/samebits-0.3.npy");
  NOTE(array.dtype(), array.shape(), sb::digest(array.read<sb::bfloat16>()));

  const auto contents = [](const sb::imported_lstm<float>& layer) {
    std::vector<std::uint64_t> all;
    for (const sb::lstm_weights<float>& w : layer.weights())
      all.insert(all.end(), {sb::digest(w.weight_ih), sb::digest(w.weight_hh), sb::digest(w.bias_ih)});
    return all;
  };
  NOTE(contents(sb::io::load_keras_lstm<float>(sb::io::safetensors(fixtures + "/keras-lstm.safetensors"), "lstm")));
  NOTE(contents(sb::io::load_onnx_lstm<float>(sb::io::safetensors(fixtures + "/onnx-lstm.safetensors"), "lstm")));
}

}  // namespace test::compatibility::release_0_3
