// The safetensors format, and layers loaded from it. Needs nlohmann/json.
#pragma once

#include "samebits/io/keras.hpp"
#include "samebits/io/onnx.hpp"
#include "samebits/io/pytorch.hpp"
#include "samebits/io/safetensors_reader.hpp"
#include "samebits/io/safetensors_writer.hpp"
