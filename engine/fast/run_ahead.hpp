// Runs one address space's blocks for their effect, ahead of their timing. That is exact, as they
// stop short of all that could tell the time or be seen from outside: a device, a fault or a call
// to the kernel.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "fast/trace.hpp"

namespace coldcache {

struct MemoParts;
struct TimingNode;

// The whole interface to host code, which lasts as long as `storage`. The host may refuse it.
class Translator {
  public:
    virtual ~Translator() = default;

    virtual HostCode translate(const Block& block, RunAhead& ahead,
                               std::shared_ptr<void>& storage) const = 0;
    virtual void translate(TimingNode& head, const MemoParts& parts,
                           std::shared_ptr<void>& storage) const = 0;
};

struct RunAhead {
    static constexpr uint32_t kPageBytes = Memory::kPageBytes;
    static constexpr uint32_t kPages = 1024;
    static constexpr unsigned kLinkBits = 11;
    static constexpr size_t kWordsAtOnce = 2048;
    static constexpr size_t kMostWords = kWordsAtOnce + Block::kMostWords;

    // Where a recently used page of plain memory is.
    struct Page {
        uint32_t start = kPageBytes / 2; // no page starts there
        uintptr_t host_offset = 0;       // the host's address of a byte, less the guest's
    };

    // How host code goes from one block straight to the next.
    struct Link {
        static constexpr uint32_t kMultiplier = kGoldenRatio >> 32;

        static size_t place_of(uint32_t pc) { return pc * kMultiplier >> (32 - kLinkBits); }

        uint32_t pc = 0;
        HostCode code = nullptr;
    };

    RunAhead(Hardware& hardware, const Translator* translator, bool trusts_writable_code);

    // From the task's pc, which it leaves as it was, into `words`.
    Trace run(Task& task, uint32_t* words);

    COLDCACHE_INLINE Block& block_at(uint32_t pc) {
        Block*& block = recent_[Link::place_of(pc)];
        if (rarely(block == nullptr || block->pc != pc)) {
            block = &find_or_make(pc);
        }
        return *block;
    }

    // Null unless it is aligned plain memory that allows the access.
    COLDCACHE_INLINE uint8_t* locate(uint32_t address, uint32_t bytes, bool is_store) {
        const Page& page = pages[is_store ? 1 : 0][address / kPageBytes % kPages];
        if (rarely((address & ~(kPageBytes - bytes)) != page.start)) {
            return learn(address, bytes, is_store);
        }
        return reinterpret_cast<uint8_t*>(page.host_offset + address); // NOLINT(*-int-to-ptr)
    }

    [[nodiscard]] bool has_too_many_blocks() const { return blocks_.size() > kMostBlocks; }

    const uint32_t* last_record = nullptr; // no block starts after it
    const MicroOp* stopped_at = nullptr;
    std::array<std::array<Page, kPages>, 2> pages{}; // for loads, and for stores
    std::array<Link, 1 << kLinkBits> links{};
    Hardware& hardware;
    const Translator* translator;   // or null
    bool has_changed_code = false;  // it runs nothing more
    bool has_new_unaligned = false; // in a hot block, whose timing must be learnt again

  private:
    static constexpr size_t kMostBlocks = 1 << 16;

    uint32_t* run(Block& block, Task& task, uint32_t* record);
    bool is_unchanged(const Block& block);
    Block& find_or_make(uint32_t pc);
    uint8_t* learn(uint32_t address, uint32_t bytes, bool is_store);
    void forget_stores();

    std::shared_ptr<void> host_code_;
    std::unordered_map<uint32_t, Block> blocks_;
    std::array<Block*, 1 << kLinkBits> recent_{};
    uint64_t epoch_ = 0; // the memory's, in which pages were opened to stores
    std::vector<uint32_t> opened_;

    // Each store to a page with a writable block is checked, in case it changes the running one.
    bool trusts_writable_code_;
    std::unordered_set<uint32_t> pages_with_blocks_;
    const Block* running_ = nullptr;
    std::string bytes_now_;
};

} // namespace coldcache
