// Which bits of guest memory vary, and which of those are secret.
#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>

#include "taint/tainted.hpp"

namespace coldcache {

class ShadowMemory {
  public:
    struct Byte {
        uint8_t varies = 0;
        uint8_t secret = 0;
        uint32_t source = 0; // of its secret bits; see Routes
    };

    [[nodiscard]] Byte at(uint32_t address) const {
        const auto page = pages_.find(address / kPageBytes);
        return page == pages_.end() ? Byte{} : page->second[address % kPageBytes];
    }

    void set(uint32_t address, Byte byte) {
        if (byte.varies != 0 || pages_.count(address / kPageBytes) != 0) {
            pages_[address / kPageBytes][address % kPageBytes] = byte;
        }
    }

    // All that any of these bytes has.
    [[nodiscard]] Byte across(uint32_t address, uint64_t bytes) const {
        Byte all;
        const auto add = [&](uint64_t number, const Page& page) {
            const uint64_t end = std::min(address + bytes, (number + 1) * kPageBytes);
            for (uint64_t at = std::max<uint64_t>(address, number * kPageBytes); at < end; ++at) {
                const Byte& byte = page[at % kPageBytes];
                all.source = byte.secret != 0 ? std::max(all.source, byte.source) : all.source;
                all.varies |= byte.varies;
                all.secret |= byte.secret;
            }
        };
        if (bytes / kPageBytes > pages_.size()) {
            for (const auto& [number, page] : pages_) {
                add(number, page);
            }
            return all;
        }
        for (uint64_t number = address / kPageBytes; number * kPageBytes < address + bytes;
             ++number) {
            if (const auto page = pages_.find(number); page != pages_.end()) {
                add(number, page->second);
            }
        }
        return all;
    }

  private:
    static constexpr uint32_t kPageBytes = 256;
    using Page = std::array<Byte, kPageBytes>;

    std::unordered_map<uint32_t, Page> pages_;
};

} // namespace coldcache
