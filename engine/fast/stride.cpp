#include "fast/stride.hpp"

namespace coldcache {
namespace {

using Question = TimingQuestion;

constexpr size_t kEnoughChecks = 128;

} // namespace

// A block that turns out not to fit has left its first checks, so the others are laid again.
void Stride::lay(const TimingNode* node, TracePort& port, const uint32_t* record,
                 uint32_t most_blocks, const std::vector<Watched>& leaves) {
    for (uint32_t wanted = most_blocks;; wanted = blocks) {
        *this = {};
        const TimingNode* root = node;
        while (root != nullptr && blocks < wanted && record + words != port.end &&
               ranges_.size() + data_.size() + lines_.size() < kEnoughChecks) {
            root = add_block(root, port.hardware, record + words, leaves);
        }
        if (root != nullptr) {
            return;
        }
    }
}

// Gives the next block's root, or null if this one does not fit.
const TimingNode* Stride::add_block(const TimingNode* node, Hardware& hardware,
                                    const uint32_t* record, const std::vector<Watched>& leaves) {
    while (cycles < PackedCounts::kMostCycles / 2) {
        const std::optional<uint32_t> answer = add(node->question, hardware, record);
        while (node != nullptr && node->answer != answer) {
            node = node->other;
        }
        if (node == nullptr || node->cycles >= PackedCounts::kMostCycles / 2) {
            break;
        }
        watched.append(leaves[node->number], words);
        cycles += node->cycles;
        counts += node->counts;
        if (node->advance != 0) {
            ++blocks;
            words += node->advance;
            next = node->next;
            return next->other;
        }
        node = node->next;
    }
    return nullptr;
}

// Adds the check that gives the question the answer that is returned, if there is such a check.
std::optional<uint32_t> Stride::add(const Question& it, Hardware& hardware,
                                    const uint32_t* record) {
    const auto only_if = [](bool fits, uint32_t answer) {
        return fits ? std::optional(answer) : std::nullopt;
    };
    Hierarchy& hierarchy = hardware.hierarchy;
    const uint32_t value = record[it.word];
    switch (it.kind) {
    case Question::kNothing:
        return 0;
    case Question::kWord: // a mask is none, all, a condition's, or else for an alignment
        if (it.number != 0) {
            add_range(it.word, {value, 1, 0});
        }
        return only_if(it.number == 0 || (value & it.number) == value, value & it.number);
    case Question::kPlace:
        return only_if(it.offset == 0, add_range(it.word, hardware.places.extent(value)));
    case Question::kLoad:
    case Question::kStore: {
        const uint8_t id = hierarchy.data.at(value);
        if (id == kNoCache) {
            return only_if(it.offset == 0 && hierarchy.memory.is_free(),
                           add_range(it.word, hierarchy.data.extent(value)));
        }
        CacheLevel* const cache = hierarchy.cache(id);
        data_.push_back(
            {cache, words + it.word, it.access.is_store ? it.access.bytes : uint16_t{0}, id});
        const bool shares_its_order =
            cache->config.holds_code_too && cache->tags.tracks() != Tracks::Fills;
        return only_if(it.offset == 0 && !shares_its_order && use(cache, 1), id);
    }
    case Question::kFetch:
        return only_if(add_fetch(hierarchy.cache(it.offset), it.line) && check_code(*it.line),
                       it.offset);
    case Question::kFlashCode: {
        const FlashConfig& flash = hardware.config.flash;
        CacheLevel* const cache = hierarchy.cache(flash.code_cache);
        if (!it.read.modes.caches(true) || flash.lookup_cycles != 0) {
            return std::nullopt;
        }
        Line& line = cache->line_at(it.read.address);
        if (!add_fetch(cache, &line) || !(it.read.is_prefetched || check_code(line))) {
            return std::nullopt;
        }
        const bool prefetches = it.read.modes.has(Modes::kPrefetch) &&
                                !check_code(cache->line_at(it.read.address + flash.line_bytes));
        return prefetches ? Flash::kPrefetchesNext : 0;
    }
    case Question::kBranch: {
        BranchPredictor::Entry<uint32_t> after = *it.entry;
        const uint32_t is_foreseen = after.learn(it.number, it.offset != 0);
        predictions_.push_back({it.entry, after});
        return only_if(after.pc == it.entry->pc && after.counter == it.entry->counter, is_foreseen);
    }
    default:
        return std::nullopt;
    }
}

uint32_t Stride::add_range(uint32_t word, AddressMap::Region region) {
    ranges_.push_back({words + word, region.start, region.size - 1});
    return region.level;
}

// False if the cache must be told of each hit.
bool Stride::use(CacheLevel* cache, uint64_t accesses) {
    const auto is_its = [cache](const Use& it) { return it.cache == cache; };
    const auto found = std::find_if(uses_.begin(), uses_.end(), is_its);
    (found != uses_.end() ? *found : uses_.emplace_back(Use{cache, 0})).accesses += accesses;
    return !cache->watches_hits() && cache->tags.tracks() != Tracks::EveryUse;
}

bool Stride::add_fetch(CacheLevel* cache, Line* line) {
    if (cache->tags.tracks() != Tracks::Fills) {
        fetched_.erase(std::remove(fetched_.begin(), fetched_.end(), line), fetched_.end());
        fetched_.push_back(line);
    }
    code_ = code_ != nullptr ? code_ : cache;
    return cache == code_ && use(cache, 0);
}

// That it is held if, and only if, it is now. Returns which.
bool Stride::check_code(const Line& line) {
    const bool is_held = code_->tags.holds(line);
    if (std::none_of(lines_.begin(), lines_.end(), [&](Code it) { return it.line == &line; })) {
        lines_.push_back({&line, is_held});
    }
    return is_held;
}

} // namespace coldcache
