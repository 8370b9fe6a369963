// Why a run stopped early. Python turns a fault into a message.
#pragma once

#include <cstdint>
#include <exception>

namespace coldcache {

enum class Cause : uint8_t {
    Undefined,
    NeedsArmv4t,
    NeedsArmv5te,
    NeedsAesInstructions,
    SystemCall,
    Thumb,
    WildFetch,
    WildLoad,
    WildStore,
    ReadOnlyStore,
    Unaligned,
    Runaway,
    Cancelled,
};

struct Fault : std::exception {
    explicit Fault(Cause cause, uint32_t address = 0) : cause(cause), address(address) {}

    Cause cause;
    uint32_t address;         // that was accessed, if any
    uint32_t pc = 0;          // the core fills in this and the next
    uint32_t last_branch = 0; // 0 if there was none
};

} // namespace coldcache
