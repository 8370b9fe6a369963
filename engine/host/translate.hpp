// Turns the fast paths of a block's simplest handlers into straight host code. Anything else jumps
// to the handler, which is also all that runs on a host other than x86-64.
#pragma once

#include <vector>

#include "core/block.hpp"
#include "host/executable_memory.hpp"

namespace coldcache {

// Points `ops` at the code, which must outlive their use. Null leaves them as they were.
// With `stamps`, the code also makes any fill that is only a stamp, at a small cost to each hit.
ExecutableMemory translate(std::vector<MicroOp>& ops, Hardware& hardware, bool stamps);

} // namespace coldcache
