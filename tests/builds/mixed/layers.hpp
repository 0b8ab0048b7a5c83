// What passes between files that are built with different flags.
#pragma once

#include <samebits/samebits.hpp>

struct layers {
  samebits::context ctx;
  samebits::linear<float> head;
  samebits::gru<float> net;
};

/// The calls of one such file.
struct part {
  void (*pack)(void* where);
  std::uint64_t (*run)(const layers& packed);
};
