// The bus of isa/addressing.hpp, for one instruction. It deals with alignment, and leaves aligned
// accesses to a port, which has:
//   read(address, bytes, beat) and write(address, bytes, beat, value)
//   next_piece()   which comes between the pieces of an unaligned access
//   hardware
//   progress       all that those calls change in the port
#pragma once

#include "core/hardware.hpp"
#include "isa/addressing.hpp"
#include "support/fault.hpp"

namespace coldcache {

template <typename Port>
struct Bus : Port {
    COLDCACHE_INLINE uint32_t load(uint32_t address, uint16_t bytes, Burst burst, uint32_t beat) {
        if (rarely((address & (bytes - 1)) != 0)) {
            const auto [value, progress] = unaligned(*this, {address, bytes, burst, beat});
            this->progress = progress;
            return value;
        }
        return this->read(address, bytes, beat);
    }

    COLDCACHE_INLINE void store(uint32_t address, uint16_t bytes, Burst burst, uint32_t beat,
                                uint32_t value) {
        if (rarely((address & (bytes - 1)) != 0)) {
            this->progress = unaligned(*this, {address, bytes, burst, beat, value}).second;
        } else {
            this->write(address, bytes, beat, value);
        }
    }

    void store_if(uint32_t truth, uint32_t address, uint16_t bytes, uint32_t beat, uint32_t value) {
        if (truth != 0) {
            store(address, bytes, Burst::Aligned, beat, value);
        }
    }

    void preload(uint32_t address) {
        if (this->hardware.memory.is_mapped(address)) {
            this->read(address, 1, 0);
        }
    }

    static void require_alignment(uint32_t address, uint32_t bytes) {
        if (rarely(address % bytes != 0)) {
            throw Fault("unaligned", address);
        }
    }

    static void refuse(Cause cause) { throw Fault(cause); }

  private:
    struct Wanted {
        uint32_t address;
        uint16_t bytes;
        Burst burst;
        uint32_t beat;
        std::optional<uint32_t> stored = std::nullopt;
    };

    // It works on a copy, so that the port itself can stay in the host's registers.
    [[gnu::noinline]] static auto unaligned(Port port, Wanted it) {
        const auto move = [&](uint32_t address, uint16_t bytes, uint32_t shift) -> uint32_t {
            if (it.stored) {
                port.write(address, bytes, it.beat, *it.stored >> shift);
                return 0;
            }
            return port.read(address, bytes, it.beat) << shift;
        };
        const Features& features = port.hardware.config.features;
        uint32_t value = 0;
        if (features.offers(Needs::Thumb2) && it.burst == Burst::Single) {
            for (uint32_t done = 0, piece = 0; done < it.bytes; done += piece) {
                piece = (it.address + done) % 2 == 0 && it.bytes - done >= 2 ? 2 : 1;
                if (done != 0) {
                    port.next_piece();
                }
                value |= move(it.address + done, piece, 8 * done);
            }
        } else if (features.offers(Needs::Armv6) || it.bytes != 4 || it.burst == Burst::Aligned) {
            throw Fault("unaligned", it.address);
        } else { // the address rounds down, and a single load brings its byte to the bottom
            port.hardware.saw_unaligned_word = true;
            value = rotate_right(move(it.address & ~3U, 4, 0),
                                 it.burst == Burst::Single ? 8 * it.address : 0);
        }
        return std::pair{value, port.progress};
    }
};

} // namespace coldcache
