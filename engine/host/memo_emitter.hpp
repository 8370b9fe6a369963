// x86-64 code for the memo's graph within one block, on the paths where each access hits at once.
// It knows no pipeline: cycles, counts and events are the graph's. At any other question it returns
// that node, unasked.
#pragma once

#include <map>

#include "fast/node.hpp"
#include "host/x86_64.hpp"

namespace coldcache::x86_64 {

class MemoEmitter {
    using Question = TimingQuestion;

  public:
    MemoEmitter(TimingNode& head, const MemoParts& parts)
        : head_(head), parts_(parts), hierarchy_(parts.hardware.hierarchy) {}

    // It also sets the head's `lead` and `advance`. There is none if every path soon misses.
    std::vector<uint8_t> emit() {
        for (const auto& [kept, offset] : kKept) {
            out_.op(Op::Mov, kept, At{kWalk, offset}, Size::Qword);
        }
        head_.lead = out_.code.size();
        Exit& at_head = exits_.emplace_back(Exit{&head_, {}, {}});
        const auto unless_below = [&](Register value, ptrdiff_t limit) {
            out_.op(Op::Cmp, value, At{kWalk, limit}, Size::Qword);
            at_head.jumps.push_back(out_.jump_if(If::NotBelow));
        };
        unless_below(kWords, offsetof(Walk, end));
        out_.set(rax, 0U);
        const size_t most_cycles_end = out_.code.size();
        out_.op(Op::Add, rax, kNow, Size::Qword);
        unless_below(rax, offsetof(Walk, until));
        parts_.records ? unless_below(kEvents, offsetof(Walk, last_event)) : void();
        follow(head_.other, {});
        head_.advance = cycles_ + lead_; // it may return in the middle of a tree
        std::memcpy(&out_.code[most_cycles_end - 4], &head_.advance, sizeof head_.advance);
        for (Exit& it : exits_) {
            out_.land(it.jumps) ? leave(it.node, it.sums) : void();
        }
        out_.land(returns_);
        for (const auto& [kept, offset] : kKept) {
            out_.op(Op::Mov, At{kWalk, offset}, kept, Size::Qword);
        }
        out_.set(rcx, &head_);
        out_.op(Op::Mov, At{kWalk, offsetof(Walk, head)}, rcx, Size::Qword);
        out_.leave_function();
        return ends_ != 0 || edges_ >= kFewestEdges ? out_.code : std::vector<uint8_t>();
    }

  private:
    static constexpr size_t kFewestEdges = 4, kMostEdges = 160;
    static constexpr size_t kMostCycles = 1024; // near a timer's tick, the code cannot run
    static constexpr size_t kMostArms = 4;
    static constexpr Register kWalk = rdi, kWords = rsi, kNow = rdx, kEvents = r9;
    static constexpr std::array<std::pair<Register, ptrdiff_t>, 5> kKept = {
        {{kWords, offsetof(Walk, record)},
         {kNow, offsetof(Walk, now)},
         {kEvents, offsetof(Walk, events)},
         {r10, offsetof(Walk, counts) + offsetof(PackedCounts, first)},
         {r11, offsetof(Walk, counts) + offsetof(PackedCounts, second)}}};

    // What the path so far has yet to add.
    struct Sums {
        uint32_t cycles = 0, events = 0;
        PackedCounts counts;
        const CacheLevel* at_r8 = nullptr;  // whose clock that register points at
        std::array<uint32_t, 8> accesses{}; // by cache
    };

    struct Exit {
        const TimingNode* node;
        Sums sums;
        std::vector<size_t> jumps;
    };

    static At word(size_t place) {
        return {kWords, static_cast<ptrdiff_t>(place * sizeof(uint32_t))};
    }

    void follow(const TimingNode* node, Sums sums) { // NOLINT(misc-no-recursion)
        while (node->question.kind != Question::kHead) {
            const Question& it = node->question;
            lead_ = std::max(lead_, node->lead);
            if ((it.kind == Question::kWord && it.number != 0) || it.kind == Question::kBranch) {
                return fork(*node, sums);
            }
            exits_.push_back({node, sums, {}});
            const TimingNode* const edge = check(*node, sums);
            if (edge == nullptr) {
                return leave(node, sums);
            }
            node = take(*edge, sums);
        }
        ++ends_;
        add(sums);
        out_.set(rax, node);
        out_.op(Op::Mov, rcx, At{rax, offsetof(Question, code)}, Size::Qword);
        out_.op(Op::Cmp, rcx, 0U, Size::Qword);
        returns_.push_back(out_.jump_if(If::Equal));
        out_.jump_to(rcx);
    }

    // Each answer that is known gets an arm. Paths meet again at the next such question.
    void fork(const TimingNode& node, Sums sums) { // NOLINT(misc-no-recursion)
        if (node.other != nullptr) {
            add(std::exchange(sums, {}));
            if (const auto [known, is_new] = forks_.try_emplace(&node, out_.code.size()); !is_new) {
                return void(out_.jump(known->second));
            }
        }
        const Question& it = node.question;
        exits_.push_back({&node, sums, {}});
        if (it.kind == Question::kBranch) {
            predict(it);
            sums.at_r8 = nullptr;
        } else {
            out_.op(Op::Mov, rax, word(it.word));
            it.number != ~0U ? out_.op(Op::And, rax, it.number) : void();
        }
        size_t arms = 0;
        for (const TimingNode* edge = &node; edge != nullptr; edge = edge->other) {
            if (arms++ < kMostArms && find(*edge, edge->answer) != nullptr) {
                out_.op(Op::Cmp, rax, edge->answer);
                const size_t differs = out_.jump_if(If::NotEqual);
                it.kind == Question::kBranch ? out_.op(Op::Mov, At{r8}, rcx) : void();
                Sums own = sums;
                const TimingNode* const next = take(*edge, own);
                follow(next, own);
                out_.land(differs);
            }
        }
        leave(&node, sums);
    }

    // Whether it is foreseen goes in rax, and the next value of the counter at r8 in rcx.
    void predict(const Question& it) {
        const bool is_own = it.entry->pc == it.number || it.offset != 0;
        uint32_t table = 0; // four bits for each value of the counter
        for (uint32_t counter = 0; counter < 4; ++counter) {
            BranchPredictor::Entry<uint32_t> entry{is_own ? it.number : ~it.number, counter};
            const uint32_t is_foreseen = entry.learn(it.number, it.offset != 0);
            table |= (entry.counter << 1 | is_foreseen) << 4 * counter;
        }
        out_.set(r8, &it.entry->pc);
        out_.op(Op::Cmp, At{r8}, it.number);
        exit_if(is_own ? If::NotEqual : If::Equal);
        out_.set(r8, &it.entry->counter);
        out_.op(Op::Mov, rcx, At{r8});
        out_.shift(ShiftOp::Shl, rcx, 2);
        out_.set(rax, table);
        out_.shift_by_cl(ShiftOp::Shr, rax);
        out_.op(Op::Mov, rcx, rax);
        out_.shift(ShiftOp::Shr, rcx, 1);
        out_.op(Op::And, rcx, 3U);
        out_.op(Op::And, rax, 1U);
    }

    // Code for the answer that costs nothing, and its edge. With null, it has written nothing.
    const TimingNode* check(const TimingNode& node, Sums& sums) {
        const Question& it = node.question;
        const TimingNode* edge = nullptr;
        if (it.kind == Question::kNothing || it.kind == Question::kWord) {
            edge = find(node, 0);
        } else if (it.kind == Question::kPlace) {
            edge = find(node, it.number);
            if (edge != nullptr) {
                exit_if_within(it, {it.extent.start, it.extent.size, 0}, false);
            }
        } else if (it.kind == Question::kFetch && is_plain(it.offset)) {
            edge = find(node, it.offset);
            if (edge != nullptr) {
                out_.set(rcx, it.line);
                use_line(*hierarchy_.cache(it.offset), sums);
            }
        } else if (it.kind == Question::kFlashCode) {
            edge = check_flash(node, sums);
        } else if (it.kind == Question::kLoad || it.kind == Question::kStore) {
            for (size_t id = 0; edge == nullptr && id < sums.accesses.size(); ++id) {
                edge = is_plain(id) ? find(node, id) : nullptr;
                if (edge != nullptr) {
                    check_data(it, id, sums);
                    sums.accesses.at(id) += id != kNoCache ? 1 : 0;
                }
            }
        }
        return edge;
    }

    // Whether a hit there concerns only the line, and the cache's clock.
    [[nodiscard]] bool is_plain(uint8_t id) const {
        const CacheLevel* const cache = hierarchy_.cache(id);
        if (cache == nullptr) {
            return hierarchy_.memory.is_free() && hierarchy_.data.elsewhere == kNoCache;
        }
        const Tracks tracks = cache->tags.tracks();
        return !cache->watches_hits() && tracks != Tracks::EveryUse &&
               (tracks == Tracks::Fills || cache->config.locked_lines.empty());
    }

    // Flash::look_up, while nothing misses, and the next line is held or not as it is now.
    const TimingNode* check_flash(const TimingNode& node, Sums& sums) {
        const FlashConfig& flash = parts_.hardware.config.flash;
        const FlashRead& read = node.question.read;
        if (!read.modes.caches(true) || flash.lookup_cycles != 0 || !is_plain(flash.code_cache)) {
            return nullptr;
        }
        CacheLevel& cache = *hierarchy_.cache(flash.code_cache);
        const Line& next = cache.line_at(read.address + flash.line_bytes);
        const bool may_prefetch = read.modes.has(Modes::kPrefetch);
        const bool prefetches = may_prefetch && !cache.tags.holds(next);
        const TimingNode* const edge = find(node, prefetches ? Flash::kPrefetchesNext : 0);
        const auto exit_unless_held = [&](const Line& line, bool is_held) {
            out_.set(rcx, &line);
            compare_with_epoch(cache, offsetof(Line, last_used), sums);
            exit_if(is_held ? If::Below : If::NotBelow);
        };
        if (edge != nullptr && may_prefetch) {
            exit_unless_held(next, !prefetches);
        }
        const Line& own = cache.line_at(read.address);
        if (edge != nullptr && read.is_prefetched && !cache.tags.holds(own)) {
            exit_unless_held(own, false);
        } else if (edge != nullptr) {
            out_.set(rcx, &own);
            use_line(cache, sums);
        }
        return edge;
    }

    // A store must find its line dirty already.
    void check_data(const Question& it, uint8_t id, Sums& sums) {
        if (id == kNoCache) {
            for (const AddressMap::Region& region : hierarchy_.data.regions) {
                exit_if_within(it, region, true);
            }
            return;
        }
        static_assert(sizeof(KnownLines::Span) == 16 && KnownLines::kBytes == 32);
        const CacheLevel& cache = *hierarchy_.cache(id);
        address_to(rax, it, 0);
        out_.op(Op::Mov, rcx, rax);
        out_.shift(ShiftOp::Shr, rcx, 1);
        out_.op(Op::And, rcx, (KnownLines::kSpans - 1) * 16);
        out_.op(Op::Add, rcx, At{kWalk, offsetof(Walk, spans)}, Size::Qword);
        out_.op(Op::And, rax, -KnownLines::kBytes);
        out_.op(Op::Or, rax, uint32_t{id});
        out_.op(Op::Cmp, rax, At{rcx, offsetof(KnownLines::Span, key)});
        exit_if(If::NotEqual);
        out_.op(Op::Mov, rcx, At{rcx, offsetof(KnownLines::Span, line)}, Size::Qword);
        if (it.kind == Question::kStore) {
            compare_with_epoch(cache, offsetof(Line, dirty_since), sums);
            exit_if(If::NotEqual);
        }
        use_line(cache, sums);
        if (it.kind == Question::kStore) {
            address_to(rax, it, 0);
            out_.shift(ShiftOp::Shr, rax, lowest_one(cache.config.line_bytes) - 1);
            out_.op(Op::And, rax, 1U);
            out_.op(Op::Add, rax, 1U);
            out_.op(Op::Or, At{rcx, offsetof(Line, dirty_halves)}, rax, Size::Byte);
        }
    }

    // Cache::hits, of the line at rcx.
    void use_line(const CacheLevel& cache, Sums& sums) {
        compare_with_epoch(cache, offsetof(Line, last_used), sums);
        exit_if(If::Below);
        if (cache.tags.tracks() == Tracks::LastUse) {
            const At now{r8, offsetof(Cache::Clock, now)};
            out_.op(Op::Mov, rax, now, Size::Qword);
            out_.op(Op::Mov, At{rcx, offsetof(Line, last_used)}, rax, Size::Qword);
            out_.op(Op::Add, now, 1U, Size::Qword);
        }
    }

    void compare_with_epoch(const CacheLevel& cache, ptrdiff_t field, Sums& sums) {
        if (std::exchange(sums.at_r8, &cache) != &cache) {
            out_.set(r8, &cache.tags.clock());
        }
        out_.op(Op::Mov, rax, At{rcx, field}, Size::Qword);
        out_.op(Op::Cmp, rax, At{r8, offsetof(Cache::Clock, epoch)}, Size::Qword);
    }

    void address_to(Register to, const Question& it, uint32_t base) {
        out_.op(Op::Mov, to, word(it.word));
        it.offset != base ? out_.op(Op::Add, to, it.offset - base) : void();
    }

    void exit_if_within(const Question& it, AddressMap::Region region, bool is_within) {
        address_to(rax, it, region.start);
        out_.op(Op::Cmp, rax, region.size);
        exit_if(is_within ? If::Below : If::NotBelow);
    }

    void exit_if(If condition) { exits_.back().jumps.push_back(out_.jump_if(condition)); }

    // The edge for an answer, if there is one and the code has room for it.
    [[nodiscard]] const TimingNode* find(const TimingNode& node, uint32_t answer) const {
        const TimingNode* edge = &node;
        while (edge != nullptr && edge->answer != answer) {
            edge = edge->other;
        }
        const bool fits = edge != nullptr && edges_ < kMostEdges &&
                          cycles_ + edge->cycles <= kMostCycles &&
                          events_ + parts_.watched[edge->number].event_count <= Walk::kMostEvents;
        return fits ? edge : nullptr;
    }

    const TimingNode* take(const TimingNode& edge, Sums& sums) {
        Watched& watched = parts_.watched[edge.number];
        const auto event = [&sums](size_t index, size_t offset) {
            return At{kEvents,
                      static_cast<ptrdiff_t>((sums.events + index) * sizeof(Event) + offset)};
        };
        for (size_t index = 0; index < watched.event_count; ++index) {
            std::array<uint64_t, 2> halves{};
            std::memcpy(halves.data(), &watched.events[index], sizeof(Event));
            for (size_t half = 0; half < 2; ++half) {
                out_.set(rax, halves.at(half));
                out_.op(Op::Mov, event(index, 8 * half), rax, Size::Qword);
            }
        }
        for (const Lesson::Patch& patch : watched.patches) {
            out_.op(Op::Mov, rax, word(patch.word));
            patch.offset != 0 ? out_.op(Op::Add, rax, patch.offset) : void();
            out_.op(Op::Mov, event(patch.event, offsetof(Event, address)), rax);
        }
        if (!watched.counted.empty()) {
            out_.set(rax, &watched.visits);
            out_.op(Op::Add, At{rax}, 1U, Size::Qword);
        }
        add(kWords, edge.advance * sizeof(uint32_t));
        ++edges_;
        cycles_ += edge.cycles;
        events_ += watched.event_count;
        sums.cycles += edge.cycles;
        sums.events += watched.event_count;
        sums.counts += edge.counts;
        return edge.next;
    }

    void add(Register to, uint64_t amount) {
        if (amount >> 31 != 0) {
            out_.set(rax, amount);
            out_.op(Op::Add, to, rax, Size::Qword);
        } else if (amount != 0) {
            out_.op(Op::Add, to, static_cast<uint32_t>(amount), Size::Qword);
        }
    }

    void add(const Sums& sums) {
        add(kNow, sums.cycles);
        add(kEvents, sums.events * sizeof(Event));
        add(r10, sums.counts.first);
        add(r11, sums.counts.second);
        for (size_t id = 0; id < sums.accesses.size(); ++id) {
            if (sums.accesses.at(id) != 0) {
                out_.set(rax, &hierarchy_.cache(id)->accesses);
                out_.op(Op::Add, At{rax}, sums.accesses.at(id), Size::Qword);
            }
        }
    }

    void leave(const TimingNode* node, const Sums& sums) {
        add(sums);
        out_.set(rax, node);
        returns_.push_back(out_.jump());
    }

    TimingNode& head_;
    const MemoParts& parts_;
    Hierarchy& hierarchy_;
    Assembler out_;
    std::vector<Exit> exits_;
    std::vector<size_t> returns_;
    std::map<const TimingNode*, size_t> forks_;
    uint16_t lead_ = 0;                                     // the longest
    size_t edges_ = 0, ends_ = 0, cycles_ = 0, events_ = 0; // of all its paths
};

} // namespace coldcache::x86_64
