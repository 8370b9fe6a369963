// What has run, and has yet to be timed: a record for each block, and perhaps part of one more.
#pragma once

#include "fast/block.hpp"

namespace coldcache {

struct Trace {
    [[nodiscard]] bool is_empty() const {
        return record == end && (stopped_at == nullptr || op == stopped_at);
    }

    const uint32_t* record = nullptr;    // of the block that is being timed
    const MicroOp* op = nullptr;         // its next, or null if it has not been looked up yet
    const uint32_t* end = nullptr;       // of the whole records
    const MicroOp* stopped_at = nullptr; // if the block after those ran only up to there
    bool is_hot = false;                 // that block
};

} // namespace coldcache
