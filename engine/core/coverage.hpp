// Which instructions of some stretches of code were jumped to or fetched.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace coldcache {

class Coverage {
  public:
    using Span = std::pair<uint32_t, uint32_t>; // an address and a size

    explicit Coverage(const std::vector<Span>& spans) {
        for (const auto& [start, size] : spans) {
            stretches_.push_back({start, std::vector<uint8_t>(size)});
        }
    }

    void visit(uint32_t pc) {
        for (Stretch& stretch : stretches_) {
            if (pc - stretch.start < stretch.is_visited.size()) {
                stretch.is_visited[pc - stretch.start] = 1;
            }
        }
    }

    [[nodiscard]] std::vector<uint32_t> visited() const {
        std::vector<uint32_t> addresses;
        for (const Stretch& stretch : stretches_) {
            for (uint32_t offset = 0; offset < stretch.is_visited.size(); ++offset) {
                if (stretch.is_visited[offset] != 0) {
                    addresses.push_back(stretch.start + offset);
                }
            }
        }
        return addresses;
    }

  private:
    struct Stretch {
        uint32_t start;
        std::vector<uint8_t> is_visited;
    };

    std::vector<Stretch> stretches_;
};

} // namespace coldcache
