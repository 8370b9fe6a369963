// What the micro-operations of a block do.
#pragma once

#include "fast/block.hpp"

namespace coldcache {

Handler fetch_handler();
Handler instruction_handler(const Decoded& decoded, bool skips_scoreboard);

} // namespace coldcache
