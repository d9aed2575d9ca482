// What every processor that Systole runs on has in common.
#pragma once

#include <cstdint>

namespace systole {

constexpr int64_t cache_line = 64;  ///< Bytes.

}  // namespace systole
