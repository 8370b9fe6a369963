// Where recently used data is in the caches. That spares an access two look-ups: the address map,
// and the cache's line.
#pragma once

#include <array>

#include "core/hardware.hpp"

namespace coldcache {

class KnownLines {
  public:
    static constexpr uint32_t kBytes = 32; // shorter lines go without
    static constexpr uint32_t kSpans = 2048;

    // Of a cached line.
    struct Span {
        [[nodiscard]] bool covers(uint32_t address, uint8_t id) const {
            return key == ((address & -kBytes) | id);
        }

        uint32_t key = kNoCache; // its start, plus its cache's id
        Line* line = nullptr;
    };

    COLDCACHE_INLINE Span& place_of(uint32_t address) {
        return spans_[address / kBytes % spans_.size()];
    }

    // Of plain memory.
    COLDCACHE_INLINE Access access(Hardware& hardware, Request request, uint64_t time) {
        const auto address = static_cast<uint32_t>(request.address);
        Span& span = place_of(address);
        CacheLevel* const cache = hardware.hierarchy.cache(span.key % kBytes);
        if (cache != nullptr && span.covers(address, cache->config.id)) {
            return cache->access(*span.line, request, time);
        }
        return learn(hardware.hierarchy, span, request, time);
    }

    void clear() { spans_ = {}; }

  private:
    [[gnu::noinline]] static Access learn(Hierarchy& hierarchy, Span& span, Request request,
                                          uint64_t time) {
        const auto address = static_cast<uint32_t>(request.address);
        const uint8_t id = hierarchy.data.at(address);
        CacheLevel* const cache = hierarchy.cache(id);
        if (cache == nullptr) {
            return request.purpose == Purpose::Store ? hierarchy.memory.write(request, time)
                                                     : hierarchy.memory.read(request, time);
        }
        Line& line = cache->line_at(address);
        if (cache->config.line_bytes >= kBytes &&
            hierarchy.data.is_uniform(address & -kBytes, kBytes)) {
            span = {(address & -kBytes) | id, &line};
        }
        return cache->access(line, request, time);
    }

    std::array<Span, kSpans> spans_{};
};

} // namespace coldcache
