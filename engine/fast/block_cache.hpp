// The blocks that have been made: of each address space, and those that count for a profile.
#pragma once

#include <unordered_map>

#include "fast/block.hpp"

namespace coldcache {

class BlockCache {
  public:
    BlockCache(FastHardware& hardware, Translator translate)
        : hardware_(hardware), translate_(translate) {}

    // Comes before each run.
    void choose(const Watchers& watchers) {
        std::unique_ptr<Code>& code =
            codes_[watchers.profile != nullptr ? kProfiled : hardware_.space];
        if (rarely(code == nullptr || code->blocks.size() > kMostBlocks)) {
            settle();
            code = std::make_unique<Code>();
            code->profile = watchers.profile;
        }
        std::vector<Link>& links = code->links[watchers.coverage != nullptr ? 1 : 0];
        links.resize(1 << Link::kBits);
        hardware_.links = links.data();
        chosen_ = code.get();
    }

    // As Block::run, for the block at the task's pc. None starts within an IT block.
    COLDCACHE_INLINE bool run(uint64_t until, Task& task) {
        if (rarely(task.it != 0)) {
            return false;
        }
        const BlockKey key = BlockKey{task.pc} * 2 + (hardware_.now < task.settled_at ? 1 : 0);
        Block*& block = chosen_->recent[Link::place_of(key)];
        if (rarely(block == nullptr || block->key() != key)) {
            block = &find_or_make(key);
        }
        if (rarely(!block->is_hot())) {
            block->warm_up(hardware_, translate_, chosen_->host_code);
        }
        if (!block->run(until, task, hardware_)) {
            return false;
        }
        if (rarely(!hardware_.config.features.can_run_at(task.pc))) { // host code does not check
            hardware_.check_branch_target(std::exchange(task.pc, task.last_branch));
        }
        return true;
    }

    void settle() {
        if (const std::unique_ptr<Code>& code = codes_[kProfiled]) {
            for (auto& [key, block] : code->blocks) {
                block.settle(*code->profile);
            }
        }
    }

  private:
    static constexpr size_t kMostBlocks = 1 << 16;
    static constexpr size_t kProfiled = 2;

    struct Code {
        Profile* profile = nullptr;
        std::shared_ptr<void> host_code;
        std::unordered_map<BlockKey, Block> blocks;
        std::array<Block*, 1 << Link::kBits> recent{};
        // A link passes Coverage by, so runs that have one use only the links that they made.
        std::array<std::vector<Link>, 2> links{};
    };

    [[gnu::noinline]] Block& find_or_make(BlockKey key) {
        return chosen_->blocks.try_emplace(key, key, hardware_).first->second;
    }

    FastHardware& hardware_;
    Translator translate_;
    std::array<std::unique_ptr<Code>, kProfiled + 1> codes_;
    Code* chosen_ = nullptr;
};

} // namespace coldcache
