// Machine code for the host, in pages that are never writable and executable at once.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include <sys/mman.h>

namespace coldcache {

struct Unmap {
    size_t size;
    void operator()(uint8_t* start) const { munmap(start, size); }
};
using ExecutableMemory = std::unique_ptr<uint8_t, Unmap>;

// Null if the host does not allow it.
inline ExecutableMemory make_executable(const std::vector<uint8_t>& code) {
    void* const start =
        mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    ExecutableMemory memory(static_cast<uint8_t*>(start), Unmap{code.size()});
    std::memcpy(start, code.data(), code.size());
    return mprotect(start, code.size(), PROT_READ | PROT_EXEC) == 0 ? std::move(memory) : nullptr;
}

} // namespace coldcache
