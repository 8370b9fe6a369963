// A Cortex-M's way into its SVC handler and out again (ARMv7-M Architecture Reference Manual,
// B1.5.6 to B1.5.8). No other exception is taken. Each throws a Fault where the chip would fault.
#pragma once

#include "core/hardware.hpp"

namespace coldcache {

// The task is at the instruction after the SVC.
void enter_svcall(Task& task, Hardware& hardware);
// The task has branched to an EXC_RETURN.
void return_from_exception(Task& task, Hardware& hardware);

} // namespace coldcache
