// The way to the back end for a GPU. cuda.cu defines it, and no_cuda.cpp does for a build without nvcc.
#pragma once

#include <functional>

#include "scratch_source.hpp"

namespace binding {

class backend;

bool has_cuda();

/// The device is current during `work`. Without a stream, it waits for the device before and after. `scratch` may be
/// null.
void on_cuda(int device, stream_handle stream, const scratch_source* scratch,
             const std::function<void(const backend&)>& work);

}  // namespace binding
