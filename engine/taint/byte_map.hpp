// An item for each byte of guest memory, in pages that are made on first use.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

namespace coldcache {

template <typename Item>
class ByteMap {
  public:
    static constexpr uint32_t kPageBytes = 256;
    using Page = std::array<Item, kPageBytes>;

    // Null if there is none yet.
    Page* page_at(uint32_t address) {
        const uint32_t number = address / kPageBytes;
        auto& [known, page] = recent_.pages[number % recent_.pages.size()];
        if (known != number + 1) {
            const auto found = pages_.find(number);
            known = number + 1;
            page = found == pages_.end() ? nullptr : &found->second;
        }
        return page;
    }

    Item& operator[](uint32_t address) {
        Page* page = page_at(address);
        if (page == nullptr) {
            const uint32_t number = address / kPageBytes;
            page = recent_.pages[number % recent_.pages.size()].second = &pages_[number];
        }
        return (*page)[address % kPageBytes];
    }

    // By their numbers.
    std::unordered_map<uint32_t, Page>& pages() { return pages_; }

  private:
    // A copy must not lead to the original's pages.
    struct Recent {
        Recent() = default;
        Recent(const Recent& /*other*/) {}
        Recent& operator=(const Recent& /*other*/) { // NOLINT: it takes nothing from the other
            pages = {};
            return *this;
        }
        ~Recent() = default;

        std::array<std::pair<uint32_t, Page*>, 61> pages{}; // each with its number, plus one
    };

    std::unordered_map<uint32_t, Page> pages_;
    Recent recent_;
};

} // namespace coldcache
