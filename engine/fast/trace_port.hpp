// The port of instructions that have run already: it reads what they did from the trace.
#pragma once

#include "core/coverage.hpp"
#include "core/step.hpp"
#include "fast/known_lines.hpp"
#include "fast/run_ahead.hpp"
#include "isa/addressing.hpp"

namespace coldcache {

class TracePort : public Port, public Trace {
  public:
    // How many instructions in a row must leave a common state, before the memo is tried again.
    static constexpr uint32_t kPatience = 24;

    TracePort(const Port& port, const Trace& trace, RunAhead& ahead, KnownLines& lines,
              Coverage* coverage, uint64_t until)
        : Port(port), Trace(trace), lines(lines), until(until), ahead_(ahead), coverage_(coverage) {
    }

    void find_op() {
        if (op == nullptr) {
            const Block& block = ahead_.block_at(task.pc);
            op = block.ops.data();
            is_hot = block.is_hot();
            if (coverage_ != nullptr) {
                coverage_->visit(task.pc);
            }
        }
    }

    COLDCACHE_INLINE void advance() {
        record += op->record_words;
        op = op->record_words != 0 ? nullptr : op + 1;
    }

    // After an instruction: whether to replay the next one too.
    COLDCACHE_INLINE bool goes_on(bool is_common) {
        advance();
        const bool is_time_to_try = is_common && patience == 1;
        patience = is_common ? patience - (patience != 0 ? 1 : 0) : kPatience;
        return !is_time_to_try && op != nullptr && hardware.now < until && !is_empty();
    }

    [[nodiscard]] bool is_skipped() const { return record[op->condition] == 0; }
    [[nodiscard]] uint32_t steps() const { return record[op->operands]; }
    [[nodiscard]] uint32_t operand_hash() const { return record[op->operands]; }
    [[nodiscard]] uint32_t target() const {
        return op->has_fixed_target ? op->fixed_target : record[op->target];
    }

    template <typename Step>
    COLDCACHE_INLINE void perform(Step& step) {
        perform(step, *this);
    }

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): templates pick the class
    COLDCACHE_INLINE Access fetch(uint32_t pc, uint64_t time) {
        if (has_fetched(pc)) {
            return {time, 0, fetched_from_};
        }
        Level& level = hardware.code_level(pc);
        const Access access = level.read(fetch_request(pc), time);
        note_fetch(pc, access.ready_at >= level.refetch_is_free_from);
        return access;
    }

    COLDCACHE_INLINE Access access(DataAccess it, uint64_t time) {
        return lines.access(hardware, data_request(it, address), time);
    }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    // Whether a fetch from there would take no time and change nothing.
    [[nodiscard]] bool has_fetched(uint32_t pc) const { return (pc ^ fetched_) < fetched_bytes_; }

    void note_fetch(uint32_t pc, bool is_repeat_free) {
        fetched_from_ = hardware.hierarchy.code.at(fetched_ = pc);
        const uint32_t bytes = hardware.hierarchy.level(fetched_from_).fetch_bytes;
        fetched_bytes_ = is_repeat_free && bytes > 2 ? std::min(bytes, Memory::kPageBytes) : 0;
    }

    KnownLines& lines;
    uint64_t until;
    uint32_t patience = 0;

  protected:
    template <typename Step, typename Self>
    COLDCACHE_INLINE static void perform(Step& step, Self& self) {
        const MicroOp& op = *self.op;
        uint16_t word = op.addresses;
        for (const DataAccess it : op.accesses) {
            if (rarely(op.has_been_unaligned) && self.misalignment(word, it.bytes) != 0) {
                for_each_piece(self.record[word], it.bytes, [&](uint32_t done, uint16_t bytes) {
                    done != 0 ? step.next_piece() : void();
                    time_access(step, self, {bytes, it.is_store, it.beat}, self.aim(word, done));
                });
            } else {
                time_access(step, self, it, self.aim(word, 0));
            }
            ++word;
        }
    }

  private:
    [[nodiscard]] uint32_t misalignment(uint16_t word, uint32_t bytes) const {
        return record[word] & (bytes - 1);
    }
    uint32_t aim(uint16_t word, uint32_t offset) { return address = record[word] + offset; }

    RunAhead& ahead_;
    Coverage* coverage_;
    uint32_t fetched_ = 0;
    uint32_t fetched_bytes_ = 0;
    uint8_t fetched_from_ = kNoCache;
};

} // namespace coldcache
