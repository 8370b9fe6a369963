// A prefetcher. Each is a file in prefetchers/, and each cache has an instance of its own.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace coldcache {

// An access that found its line, or filled it.
struct Use {
    uint64_t line; // its number
    uint32_t pc;   // 0 for every fetch
    bool is_first; // it missed, or is the first to use a prefetched line
};

class Prefetcher {
  public:
    virtual ~Prefetcher() = default;

    // How many lines further on the one to bring in is. 0 is none.
    virtual int64_t distance(const Use& use) = 0;
    virtual void reset() {}
};

using PrefetcherMaker = std::unique_ptr<Prefetcher> (*)();

// By their names in machine files.
inline std::map<std::string, PrefetcherMaker>& prefetchers() {
    static std::map<std::string, PrefetcherMaker> makers = {{"none", nullptr}};
    return makers;
}

template <typename Concrete>
bool add_prefetcher(const char* name) noexcept {
    prefetchers()[name] = []() -> std::unique_ptr<Prefetcher> {
        return std::make_unique<Concrete>();
    };
    return true;
}

} // namespace coldcache
