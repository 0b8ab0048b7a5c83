// LSTMs from other libraries' layouts, and from files.
#pragma once

#include <samebits/io/safetensors.hpp>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

/// It writes a file whose name starts with `draft`.
inline void lstm_files(transcript& record, const std::string& draft) {
  const std::vector<float> values = data<float>(1, 60);
  const auto matrix = [&](index_t first, index_t rows, index_t cols) {
    return sb::row_major(values.data() + first, rows, cols);
  };
  const auto results = [&](const sb::lstm<float>& net) {
    std::vector<float> all(8);
    net(sb::time_major(values.data(), 4, 1, 3), sb::time_major(all.data(), net.directions(), 1, 2),
        sb::time_major(all.data() + 4, net.directions(), 1, 2));
    return all;
  };
  const sb::keras_lstm_weights<float> keras = {
      .kernel = matrix(0, 3, 8), .recurrent_kernel = matrix(24, 2, 8), .bias = matrix(40, 1, 8).row(0)};
  const sb::onnx_lstm_weights<float> onnx = {.w = sb::time_major(values.data(), 1, 8, 3),
                                             .r = sb::time_major(values.data() + 24, 1, 8, 2),
                                             .b = matrix(40, 1, 16)};
  const sb::keras_lstm_options usual = {
      .go_backwards = true, .activation = "tanh", .recurrent_activation = "sigmoid", .merge_mode = "concat"};
  const sb::imported_lstm<float> backwards = sb::lstm_from_keras(keras, usual);
  const sb::onnx_lstm_options plain = {.input_forget = false, .activations = {}, .clip = {}};
  NOTE(results(backwards.network()), backwards.options().reverse, backwards.weights().size());
  NOTE(results(sb::lstm_from_keras_bidirectional(keras, keras).network()));
  NOTE(results(sb::lstm_from_onnx(onnx, sb::onnx_lstm_options{.direction = "reverse"}).network()));

  const std::string path = draft + "_lstm.safetensors";
  sb::io::write_safetensors(path,
                            {{"p.weight_ih_l0", matrix(0, 8, 3)},
                             {"p.weight_hh_l0", matrix(24, 8, 2)},
                             {"k.kernel", keras.kernel},
                             {"k.recurrent_kernel", keras.recurrent_kernel},
                             {"k.bias", keras.bias},
                             {"o.W", onnx.w},
                             {"o.R", onnx.r}},
                            {{"k.keras", R"({"class_name": "LSTM", "config": {}})"}, {"o.onnx", "{}"}});
  const sb::io::safetensors file(path);
  NOTE(results(sb::io::load_lstm<float>(file, "p")), sb::io::load_lstm_cell<float>(file, "p").hidden_size());
  NOTE(results(sb::io::load_keras_lstm<float>(file, "k").network()),
       results(sb::io::load_onnx_lstm<float>(file, "o").network()));
  NOTE(results(sb::lstm_from_onnx(onnx, plain).network()));
  std::filesystem::remove(path);
}

}  // namespace test::compatibility::release_0_3
