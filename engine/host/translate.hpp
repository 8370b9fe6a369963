// The Translator for x86-64 Linux. On any other host it makes no code.
#pragma once

#include "fast/block.hpp"

namespace coldcache {

HostCode translate(const Block& block, RunAhead& ahead, std::shared_ptr<void>& storage);

} // namespace coldcache
