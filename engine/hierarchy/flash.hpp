// What lies between a Cortex-M3 and its flash: caches, and a buffer that holds the last line read.
// It knows no time. The pipeline works that out from its answers.
#pragma once

#include <array>

#include "hierarchy/hierarchy.hpp"

namespace coldcache {

// docs/machines.md describes these.
struct FlashConfig {
    uint32_t wait_states = 0;
    uint32_t line_bytes = 4;
    uint32_t lookup_cycles = 0;
    bool prefetches = false;
    bool has_data_port = false;
    uint32_t mode_register = 0; // 0 if there is none
    uint8_t code_cache = kNoCache;
    uint8_t data_cache = kNoCache;
};

// What a program can switch off.
struct Modes {
    bool caches = true;
    bool line_buffer = true;
};

struct FlashRead {
    uint32_t address;
    Modes modes;
    bool is_fetch;
    bool is_prefetched; // its line is waiting in the prefetch buffer, and so enters no cache
};

class Flash {
  public:
    // An answer has a bit for each. Only those below kMisses bear on the time.
    enum Answer : uint8_t { kReadsArray = 1, kLooksUp = 2, kPrefetchesNext = 4, kMisses = 8 };

    Flash(const FlashConfig& config, Hierarchy& hierarchy)
        : config(config),
          caches_{hierarchy.cache(config.data_cache), hierarchy.cache(config.code_cache)} {}

    // The run of bytes within which a second fetch has no effect.
    [[nodiscard]] uint32_t buffered_bytes(Modes modes) const {
        if (modes.caches && caches_[1] != nullptr) {
            return caches_[1]->config.line_bytes;
        }
        return modes.line_buffer ? config.line_bytes : 4;
    }

    COLDCACHE_INLINE uint8_t look_up(const FlashRead& read) {
        Port& port = ports_[read.is_fetch || !config.has_data_port ? 1 : 0];
        CacheLevel* const cache = read.modes.caches ? caches_[read.is_fetch ? 1 : 0] : nullptr;
        unsigned answer = 0;
        if (read.is_fetch && config.prefetches &&
            (cache == nullptr || !cache->holds(read.address + config.line_bytes))) {
            answer |= kPrefetchesNext;
        }
        if (cache != nullptr) {
            const uint32_t bytes = cache->config.line_bytes;
            if (config.lookup_cycles != 0) { // the tags of the next line are read ahead
                const uint32_t line = read.address & -bytes;
                answer |= line - std::exchange(port.cached, line) > bytes ? kLooksUp : 0;
            }
            Line& line = cache->line_at(read.address);
            const Request request{read.address, 4, read.is_fetch ? Purpose::Fetch : Purpose::Load};
            if (read.is_prefetched) {
                cache->tags.hits(line);
                return answer;
            }
            if (!cache->read_untimed(line, request)) {
                return answer;
            }
            code_version += cache == caches_[1] ? 1 : 0;
            answer |= kMisses;
        }
        const uint32_t line = read.address & -config.line_bytes;
        const bool is_buffered =
            std::exchange(port.buffered, line) == line && read.modes.line_buffer;
        return answer | (is_buffered ? 0 : kReadsArray);
    }

    // Whether a fetch that does not miss has the same answer until `code_version` changes, and no
    // effect but on its line's age.
    [[nodiscard]] bool hits_repeat(Modes modes) const {
        return modes.caches && caches_[1] != nullptr && config.lookup_cycles == 0 &&
               caches_[1]->tags.tracks() != Tracks::EveryUse;
    }

    // Whether no answer could bear on the time or the counts.
    [[nodiscard]] bool is_instant() const {
        return config.wait_states == 0 && caches_[0] == nullptr && caches_[1] == nullptr;
    }

    [[nodiscard]] CacheLevel* code_cache() const { return caches_[1]; }

    void empty_buffers() { ports_ = {}; }

    // They lose their lines whenever they are off.
    void switch_caches_off() {
        for (CacheLevel* const cache : caches_) {
            if (cache != nullptr) {
                cache->tags.flush();
            }
        }
    }

    const FlashConfig config;
    uint64_t code_version = 1; // of what the code cache holds, as far as `look_up` changes that

  private:
    struct Port {
        uint32_t buffered = 1;      // no line starts there,
        uint32_t cached = 1U << 31; // nor near there
    };

    // For data, and for code.
    std::array<CacheLevel*, 2> caches_;
    std::array<Port, 2> ports_{};
};

} // namespace coldcache
