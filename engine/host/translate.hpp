// The Translator for x86-64 Linux. On any other host it is null.
#pragma once

#include "fast/run_ahead.hpp"

namespace coldcache {

const Translator* host_translator();

} // namespace coldcache
