// Fails to compile if the build picked up another copy of xsimd than the one that it was meant to test.
#include <xsimd/config/xsimd_config.hpp>

static_assert(XSIMD_VERSION_MAJOR == EXPECTED_XSIMD_MAJOR);
