// tests/python/test_files.py has the layouts beside Keras and ONNX Runtime themselves.
#include <samebits/interop/gru_layouts.hpp>
#include <samebits/io/safetensors.hpp>

#include "support/harness.hpp"

namespace {

/// One unit and one input, so that each weight shows where it went.
const std::vector<float> numbers = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

std::vector<float> in_pytorch_order(const sb::imported_gru<float>& imported) {
  std::vector<float> all;
  for (const auto& w : imported.weights()) {
    for (const auto& each : {w.weight_ih.col(0), w.weight_hh.col(0), w.bias_ih, w.bias_hh})
      all.insert(all.end(), each.data(), each.data() + each.size());
  }
  return all;
}

}  // namespace

TEST_CASE("Keras's and ONNX's weights come out in PyTorch's order") {
  const std::vector<float> expected = {2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12};
  sb::keras_gru_weights<float> keras = {sb::row_major(&numbers[0], 1, 3), sb::row_major(&numbers[3], 1, 3),
                                        sb::strided(&numbers[6], 6, 1)};
  CHECK(in_pytorch_order(sb::gru_from_keras(keras)) == expected);
  CHECK(sb::gru_from_keras_bidirectional(keras, keras).network().directions() == 2);
  CHECK_REFUSED(sb::gru_from_keras_bidirectional(keras, keras, {.go_backwards = true}), "inside Bidirectional");
  CHECK_REFUSED(sb::gru_from_keras(keras, {.reset_after = false}), "bias is 6 long, but must be 3 long");
  CHECK_REFUSED(sb::gru_from_keras(keras, {.activation = "relu"}), R"(activation is "relu", which is not implemented)");
  keras.bias = keras.bias.slice(0, 3);
  CHECK(in_pytorch_order(sb::gru_from_keras(keras, {.reset_after = false})) == test::part(expected, 0, 9));
  keras.kernel = sb::transposed(keras.kernel);
  CHECK_REFUSED(sb::gru_from_keras(keras), "kernel is 3 x 1");

  const sb::onnx_gru_weights<float> onnx = {sb::time_major(&numbers[0], 1, 3, 1), sb::time_major(&numbers[3], 1, 3, 1),
                                            sb::row_major(&numbers[6], 1, 6)};
  const auto imported = sb::gru_from_onnx(onnx, {.direction = "reverse"});
  CHECK(in_pytorch_order(imported) == expected);
  CHECK((imported.options().reverse && imported.options().reset == sb::reset::before));
  CHECK_REFUSED(sb::gru_from_onnx(onnx, {.direction = "bidirectional"}), "R is 1 x 3 x 1, but must be 2 x 3 x 1");
  CHECK_REFUSED(sb::gru_from_onnx(onnx, {.direction = "backward"}), "direction is");
  CHECK_REFUSED(sb::gru_from_onnx(onnx, {.clip = 1}), "clip is not implemented");
}

TEST_CASE("the stored samples of exported layers open, and a layer's settings are never guessed") {
  const sb::io::safetensors keras(SAMEBITS_TESTS_DIR "/fixtures/keras-gru.safetensors");
  const sb::io::safetensors onnx(SAMEBITS_TESTS_DIR "/fixtures/onnx-gru.safetensors");
  const std::vector<float> expected = {2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12};
  CHECK(in_pytorch_order(sb::io::load_keras_gru<float>(keras, "gru")) == expected);
  CHECK(in_pytorch_order(sb::io::load_onnx_gru<float>(onnx, "gru")) == expected);
  const auto error_of = [](auto call) { return test::error_of<sb::io::file_error>(call); };
  CHECK_THAT(error_of([&] { sb::io::load_keras_gru<float>(keras, "other"); }),
             Catch::Contains(R"(has no metadata "other.keras")") && Catch::Contains("it has gru.keras"));

  const test::temporary_folder folder;
  const auto w = sb::time_major(numbers.data(), 1, 3, 1);
  sb::io::write_safetensors(folder.path() / "m", {{"g.W", w}, {"g.R", w}, {"g.initial_h", w}}, {{"g.onnx", "{}"}});
  CHECK_THAT(error_of([&] { sb::io::load_onnx_gru<float>(sb::io::safetensors(folder.path() / "m"), "g"); }),
             Catch::Contains("g.initial_h"));
}
