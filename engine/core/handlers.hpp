// What the micro-operations of a block do.
#pragma once

#include "core/block.hpp"

namespace coldcache {

Handler fetch_handler();

// `is_timed` says that the scoreboard must know of the instruction.
Handler choose_handler(const Decoded& decoded, bool is_timed);

} // namespace coldcache
