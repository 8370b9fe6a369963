// The core that users get. It runs blocks where it can, and otherwise interprets decoded words.
#include <algorithm>
#include <unordered_map>

#include "fast/block.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostBlocks = 1 << 16;

size_t decoded_entries(const std::vector<Segment>& segments) {
    constexpr uint64_t kMostWords = 1 << 15;
    uint64_t words = Memory::kPageBytes / 4; // so that no fetch wraps round the table
    for (const Segment& segment : segments) {
        words += segment.is_executable ? segment.size / 4 : 0;
    }
    return size_t{2} << highest_one(std::min(words, kMostWords));
}

class FastCore final : public Core {
  public:
    FastCore(const MachineConfig& config, const std::vector<Segment>& segments,
             Translator translate)
        : hardware_(config, segments), translate_(translate),
          decoded_(decoded_entries(segments), Decoded(0, config)) {}

    Hardware& hardware() override { return hardware_; }

    void exchange(AddressSpace& other) override {
        hardware_.exchange(other);
        hardware_.spans = {};
    }

    void run_as_foreign(bool is_foreign) override {
        if (hardware_.hierarchy.is_partitioned) {
            Core::run_as_foreign(is_foreign);
            hardware_.spans = {};
        }
    }

    void settle() override {
        if (const std::unique_ptr<Code>& code = codes_[kProfiled]) {
            code->settle();
        }
    }

  private:
    // The blocks of one address space, or those of the workload's that count for a profile.
    struct Code {
        void settle() {
            for (auto& [key, block] : blocks) {
                block.settle(*profile);
            }
        }

        Profile* profile = nullptr;
        std::shared_ptr<void> host_code;
        std::unordered_map<BlockKey, Block> blocks;
        std::array<Block*, 1 << Link::kBits> recent{};
        // A link passes Coverage by, so runs that have one use only the links that they made.
        std::array<std::vector<Link>, 2> links{};
    };
    static constexpr size_t kProfiled = 2;

    void run_until(uint64_t until, Task& task, const Watchers& watchers) override {
        const auto [recorder, coverage, profile] = watchers;
        hardware_.forget_absent_data();
        Code& code = choose_code(watchers);
        NoRecorder nobody;
        while (!hardware_.stops_at(task.pc) && hardware_.now < until) {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            if (recorder != nullptr) {
                interpret_one_fetch(until, task, *recorder);
            } else if (!next_block(code, task).run(until, task, hardware_)) {
                interpret_one_fetch(until, task, nobody);
            } else if (rarely(task.pc % 4 != 0)) { // host code has branched there unchecked
                check_branch_target(std::exchange(task.pc, task.last_branch));
            }
        }
    }

    Code& choose_code(const Watchers& watchers) {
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
        return *code;
    }

    template <typename AnyRecorder>
    [[gnu::noinline]] void interpret_one_fetch(uint64_t until, Task& task, AnyRecorder& recorder) {
        Pipeline pipeline(hardware_, task, recorder);
        uint32_t pc = task.pc;
        Level& level = hardware_.code_level(pc);
        Profile* const profile = hardware_.counts.profile;
        const uint8_t* code = hardware_.memory.code(pc);
        Decoded* decoded = &decoded_[(pc / 4) & (decoded_.size() - 1)];
        uint64_t start = hardware_.now;
        Access fetch = level.read({pc, 4, Purpose::Fetch}, start);
        uint64_t now = fetch.ready_at;
        const uint32_t bytes = now < level.refetch_is_free_from ? 4 : level.fetch_bytes;
        const uint32_t end = (pc | (std::min(bytes, Memory::kPageBytes) - 1)) + 1;
        const uint32_t stop = hardware_.until - pc < end - pc ? hardware_.until : end;
        uint64_t count = 0;
        do {
            if (const uint32_t word = read_value(code, 4); rarely(decoded->word != word)) {
                *decoded = Decoded(word, hardware_.config);
            }
            if (rarely(profile != nullptr)) {
                profile->add_runs(pc, 1, decoded->cost.cycles);
            }
            recorder.begin(decoded->instruction, task, fetch);
            SpecialCases::visit(decoded->special_case, [&](auto special) COLDCACHE_INLINE_LAMBDA {
                now = run_as<decltype(special)>(pipeline, *decoded, now);
            });
            recorder.end(now - std::exchange(start, now));
            fetch.is_miss = false;
            pc += 4;
            code += 4;
            ++decoded;
            ++count;
        } while (task.pc == pc && pc != stop && now < until);
        hardware_.counts[Count::Instructions] += count;
        hardware_.now = now;
    }

    COLDCACHE_INLINE Block& next_block(Code& code, const Task& task) {
        const BlockKey key = BlockKey{task.pc} * 2 + (hardware_.now < task.settled_at ? 1 : 0);
        Block*& block = code.recent[Link::place_of(key)];
        if (rarely(block == nullptr || block->key() != key)) {
            block = &find_or_make_block(code, key);
        }
        if (rarely(!block->is_hot())) {
            block->warm_up(hardware_, translate_, code.host_code);
        }
        return *block;
    }

    [[gnu::noinline]] Block& find_or_make_block(Code& code, BlockKey key) {
        return code.blocks.try_emplace(key, key, hardware_).first->second;
    }

    FastHardware hardware_;
    Translator translate_;
    // Indexed by low address bits, and checked against the word in memory. So neither a collision
    // nor code that changes itself can make it wrong.
    std::vector<Decoded> decoded_;
    std::array<std::unique_ptr<Code>, kProfiled + 1> codes_;
};

} // namespace

std::unique_ptr<Core> make_fast_core(const MachineConfig& config,
                                     const std::vector<Segment>& segments, Translator translate) {
    return std::make_unique<FastCore>(config, segments, translate);
}

} // namespace coldcache
