// What lies between a Cortex-M3 and its flash: caches, and a buffer that holds the last line read.
// It knows no time. The pipeline works that out from its answers.
#pragma once

#include <array>

#include "hierarchy/hierarchy.hpp"
#include "memory/memory.hpp"

namespace coldcache {

// What an address leads to. Further banks of RAM follow on from Bank.
enum class Place : uint8_t { Ram, Flash, CodeRam, Private, Bank };

enum class Controller : uint8_t { Fixed, Vims, Stm32f4 };

// docs/microcontrollers.md describes these.
struct FlashConfig {
    uint32_t wait_states = 0;
    uint32_t line_bytes = 4;
    uint32_t lookup_cycles = 0;
    bool prefetches = false;
    bool has_data_port = false;
    Controller controller = Controller::Fixed;
    uint32_t mode_register = 0;
    uint8_t code_cache = kNoCache;
    uint8_t data_cache = kNoCache;
};

// What a program can change.
struct Modes {
    enum Part : uint8_t { kDataCache = 1, kCodeCache = 2, kPrefetch = 4, kLineBuffer = 8 };

    [[nodiscard]] bool has(Part part) const { return (parts & part) != 0; }
    [[nodiscard]] bool caches(bool is_fetch) const {
        return has(is_fetch ? kCodeCache : kDataCache);
    }

    uint8_t parts; // that are there, and on
    uint8_t wait_states;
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
        if (modes.has(Modes::kCodeCache)) {
            return caches_[1]->config.line_bytes;
        }
        return modes.has(Modes::kLineBuffer) ? config.line_bytes : 4;
    }

    COLDCACHE_INLINE uint8_t look_up(const FlashRead& read) {
        Port& port = ports_[read.is_fetch || !config.has_data_port ? 1 : 0];
        CacheLevel* const cache =
            read.modes.caches(read.is_fetch) ? caches_[read.is_fetch ? 1 : 0] : nullptr;
        unsigned answer = 0;
        if (read.is_fetch && read.modes.has(Modes::kPrefetch) &&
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
            answer |= kMisses;
        }
        const uint32_t line = read.address & -config.line_bytes;
        const bool is_buffered =
            std::exchange(port.buffered, line) == line && read.modes.has(Modes::kLineBuffer);
        return answer | (is_buffered ? 0 : kReadsArray);
    }

    // Whether no answer could bear on the time or the counts.
    [[nodiscard]] static bool is_instant(Modes modes) {
        return modes.wait_states == 0 && !modes.caches(false) && !modes.caches(true);
    }

    void empty_buffers() { ports_ = {}; }

    // From the register that sets them, which may also empty a cache that is off.
    Modes take_modes(Memory& memory) {
        unsigned parts = ~0U;
        uint32_t wait_states = config.wait_states;
        uint32_t emptied = 0;
        if (config.controller == Controller::Vims) {
            const uint32_t control = memory.word(config.mode_register);
            emptied = bits(control, 1, 0) == 1 ? 0 : Modes::kDataCache | Modes::kCodeCache;
            parts = ~emptied & ~(bit(control, 5) ? Modes::kLineBuffer : 0);
        } else if (config.controller == Controller::Stm32f4) { // RM0090, FLASH_ACR
            const uint32_t control = memory.word(config.mode_register);
            const auto caches_from = [control](unsigned position) {
                return (bit(control, position) ? Modes::kCodeCache : 0) |
                       (bit(control, position + 1) ? Modes::kDataCache : 0);
            };
            wait_states = bits(control, 7, 0);
            parts = Modes::kLineBuffer | (bit(control, 8) ? Modes::kPrefetch : 0) | caches_from(9);
            emptied = caches_from(11) & ~parts;
        }
        parts &= config.prefetches ? ~0U : ~unsigned{Modes::kPrefetch};
        for (unsigned index = 0; index < caches_.size(); ++index) {
            if (caches_[index] == nullptr) {
                parts &= ~(1U << index);
            } else if (bit(emptied, index)) {
                caches_[index]->tags.flush();
            }
        }
        return {static_cast<uint8_t>(parts), static_cast<uint8_t>(wait_states)};
    }

    const FlashConfig config;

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
