// A path through the memo over whole blocks, on which every access hits at once. Its questions are
// sorted by kind, so that each kind is checked in one tight loop, and its counts are added up once.
#pragma once

#include "fast/node.hpp"

namespace coldcache {

class Stride {
  public:
    // Follows the trace from a block's root, as far as the memo knows the way.
    void lay(const TimingNode* node, TracePort& port, const uint32_t* record, uint32_t most_blocks,
             const std::vector<Watched>& leaves);

    // The caches may then have seen its first hits, which does no harm when they come again.
    COLDCACHE_INLINE bool passes(KnownLines& lines, const uint32_t* record, uint64_t now) const {
        for (const Range& it : ranges_) {
            if (record[it.word] - it.low > it.span) {
                return false;
            }
        }
        for (const Prediction& it : predictions_) {
            if (it.entry->pc != it.value.pc || it.entry->counter != it.value.counter) {
                return false;
            }
        }
        for (const Use& it : uses_) {
            if (now < it.cache->hits_are_free_from) {
                return false;
            }
        }
        for (const Code& it : lines_) {
            if (code_->tags.holds(*it.line) != it.is_held) {
                return false;
            }
        }
        for (const Data it : data_) {
            const uint32_t address = record[it.word];
            const KnownLines::Span& span = lines.place_of(address);
            if (rarely(!span.covers(address, it.id) || !it.cache->tags.hits(*span.line))) {
                return false;
            }
            if (it.stored_bytes != 0) {
                it.cache->make_dirty(*span.line, {address, it.stored_bytes, Purpose::Store});
            }
        }
        for (Line* const line : fetched_) {
            code_->tags.hits(*line);
        }
        for (const Use& it : uses_) {
            it.cache->accesses += it.accesses;
        }
        return true;
    }

    uint32_t blocks = 0;
    uint32_t cycles = 0;
    uint32_t words = 0;
    PackedCounts counts;
    TimingNode* next = nullptr;
    Watched watched;

    int32_t credit = 0; // it is shortened when it fails too often

  private:
    struct Range {
        uint32_t word, low, span;
    };
    struct Prediction {
        const BranchPredictor::Entry<uint32_t>* entry;
        BranchPredictor::Entry<uint32_t> value; // which its branches leave as it is
    };
    struct Use {
        CacheLevel* cache;
        uint64_t accesses;
    };
    struct Code {
        const Line* line;
        bool is_held;
    };
    struct Data {
        CacheLevel* cache;
        uint32_t word;
        uint16_t stored_bytes;
        uint8_t id;
    };

    const TimingNode* add_block(const TimingNode* node, Hardware& hardware, const uint32_t* record,
                                const std::vector<Watched>& leaves);
    std::optional<uint32_t> add(const TimingQuestion& it, Hardware& hardware,
                                const uint32_t* record);
    uint32_t add_range(uint32_t word, AddressMap::Region region);
    bool use(CacheLevel* cache, uint64_t accesses);
    bool add_fetch(CacheLevel* cache, Line* line);
    bool check_code(const Line& line);

    std::vector<Range> ranges_;
    std::vector<Prediction> predictions_;
    std::vector<Use> uses_;
    std::vector<Data> data_;
    CacheLevel* code_ = nullptr;
    std::vector<Code> lines_;
    std::vector<Line*> fetched_; // by their last use, where that counts
};

} // namespace coldcache
