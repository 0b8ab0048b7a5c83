#include "cpu_calls.hpp"

template class binding::common_calls<samebits::context>;
