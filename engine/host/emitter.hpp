// x86-64 code for one micro-operation, for when its accesses hit. To an instruction's meaning it is
// both the cpu and the bus, and each `set` and `load` writes code.
#pragma once

#include "fast/block.hpp"
#include "host/expression.hpp"
#include "host/x86_64.hpp"

namespace coldcache::x86_64 {

// A Handler's arguments stay where the System V ABI puts them: the operation in rdi, which is free
// until a jump, and these two.
constexpr Register kTask = rsi;
constexpr Register kHardware = rdx;
// The clocks of the two flat caches, which inline fills move on.
constexpr std::array kClocks = {r10, r11};
// While an address is in rax:
constexpr Register kSpan = rdi; // as far beyond the hardware as it is beyond the first one
constexpr Register kLine = r8;
constexpr Register kTime = r9;
constexpr At kLastUsed{kLine, offsetof(Line, last_used)};

inline At guest(uint32_t number) {
    static_assert(offsetof(Task, cpu) == 0);
    return {kTask, ptrdiff_t{4} * number};
}

// The way to a handler from host code that may have filled lines.
inline void leave(MicroOp* op, Task& task, FastHardware& hardware, BlockRun& run,
                  uint64_t code_clock, uint64_t data_clock) {
    const auto count = [&](CacheLevel* level, uint64_t clock, Purpose purpose) {
        if (level != nullptr) {
            MainMemory& memory = hardware.hierarchy.memory;
            const uint64_t fills = level->tags.catch_up(clock);
            level->misses += fills;
            run.origin += memory.occupy_bus(purpose, fills * memory.config.fill_cycles);
        }
    };
    count(hardware.flat_caches[0], code_clock, Purpose::Fetch);
    count(hardware.flat_caches[1], data_clock, Purpose::Load);
    op->own_handler(op, task, hardware, run);
}

class Emitter {
  public:
    using Value = Expression;

    // With `fills_inline`, the code also fills lines while their placement is lazy, at a small cost
    // to each hit.
    Emitter(FastHardware& hardware, bool fills_inline)
        : hardware_(hardware), fills_inline_(fills_inline) {}

    // Comes before the first fast path that a handler leads to.
    void enter() {
        for (size_t index = 0; fills_inline_ && index < kClocks.size(); ++index) {
            if (const CacheLevel* const level = hardware_.flat_caches[index]) {
                out.op(Op::Mov, kClocks[index], field(kHardware, &level->tags.clock().now),
                       Size::Qword);
            }
        }
    }

    void jump_to_handler(MicroOp& op, bool follows_fills) {
        out.set(rdi, &op);
        if (follows_fills) {
            out.op(Op::Mov, r8, kClocks[0], Size::Qword);
            out.op(Op::Mov, r9, kClocks[1], Size::Qword);
            out.set(rax, &leave);
        } else {
            out.set(rax, op.own_handler);
        }
        out.jump_to(rax);
    }

    // Falls through to the next operation, or jumps back to `slow_path`, where the handler can do
    // the whole operation again. Returns false, and writes nothing, if there is no such code.
    // If the handler starts again, what was filled is a hit to it, and nothing has been counted
    // yet.
    bool fast_path(const MicroOp& op, size_t slow_path) {
        const size_t start = out.code.size();
        op_ = &op;
        slow_path_ = slow_path;
        is_possible_ = op.skips_scoreboard;
        written_ = most_fills = loads_ = 0;
        if (is_possible_ && op.decoded == nullptr) {
            out.set(kLine, op.line);
            use_line();
        } else if (is_possible_) {
            AnyOperation::execute(op.decoded->instruction, *this, *this);
        }
        if (!is_possible_) {
            out.code.resize(start);
            most_fills = 0;
        } else if (loads_ != 0) {
            out.add(field(kHardware, &hardware_.hierarchy.cache(op.cache)->accesses), loads_);
        }
        return is_possible_;
    }

    [[nodiscard]] Expression get(uint8_t number) const {
        if (number == kPc) {
            return op_->pc + op_->decoded->instruction.pc_offset;
        }
        if (number == kNoRegister) {
            return 0U;
        }
        return bit(written_, number) ? Expression()
                                     : Expression(number, Expression::Source::Register);
    }

    void set(uint8_t number, const Expression& value) {
        evaluate(value);
        out.store(guest(number), rax);
        written_ |= 1U << number;
    }

    // A span covers no unaligned address, so the handler deals with those.
    Expression load(const Expression& address, uint32_t bytes, Unaligned /*unaligned*/,
                    uint32_t /*beat*/) {
        constexpr uint32_t kBytes = KnownSpan::kBytes;
        static_assert(sizeof(KnownSpan) == kBytes, "an address's bits give the offset");
        const KnownSpan& first = hardware_.spans[0];
        const bool can_start_again = (written_ & op_->decoded->instruction.reads) == 0;
        is_possible_ = is_possible_ && can_start_again;
        evaluate(address);
        out.op(Op::Mov, kSpan, rax);
        out.op(Op::And, kSpan, uint32_t{(FastHardware::kSpans - 1) * kBytes});
        out.op(Op::Add, kSpan, kHardware, Size::Qword);

        out.op(Op::Mov, r8, rax); // KnownSpan::covers
        out.op(Op::And, r8, ~(kBytes - bytes));
        out.op(Op::Cmp, r8, field(kSpan, &first.start));
        out.jump_back_if(JumpIf::NotEqual, slow_path_);
        if (!hardware_.hierarchy.data.regions.empty()) {
            out.compare(field(kSpan, &first.cache_id), op_->cache);
            out.jump_back_if(JumpIf::NotEqual, slow_path_);
        }
        out.op(Op::Mov, kLine, field(kSpan, &first.line), Size::Qword);
        use_line();

        out.op(Op::Add, rax, field(kSpan, &first.host_offset), Size::Qword);
        out.load(rax, At{rax}, bytes);
        load_in_rax_ = ++loads_;
        return {load_in_rax_, Expression::Source::Load};
    }

    template <typename... Any>
    void store(const Any&... /*arguments*/) {
        is_possible_ = false;
    }
    void preload(const Expression& /*address*/) { is_possible_ = false; }
    void refuse(Cause /*cause*/) { is_possible_ = false; }

    Assembler out;
    unsigned most_fills = 0; // that the last fast path may make inline

  private:
    template <typename Member>
    [[nodiscard]] At field(Register base, const Member* of_hardware) const {
        const auto* const start = reinterpret_cast<const char*>(&hardware_);
        return {base, reinterpret_cast<const char*>(of_hardware) - start};
    }

    // Into rax, where the last load's value is.
    void evaluate(const Expression& value) {
        using Source = Expression::Source;
        constexpr std::array kCombinations = {Op::Mov, Op::And, Op::Or, Op::Xor, Op::Add};
        constexpr std::array kShifts = {ShiftOp::Shl, ShiftOp::Shr, ShiftOp::Sar, ShiftOp::Ror};
        is_possible_ = is_possible_ && !value.empty();
        for (const auto& [op, source, number] : value) {
            const auto index = static_cast<size_t>(op);
            if (source == Source::Load) {
                is_possible_ =
                    is_possible_ && op == Expression::Op::First && number == load_in_rax_;
            } else if (source == Source::Register) {
                is_possible_ = is_possible_ && !bit(written_, number); // it was read before that
                out.op(kCombinations.at(index), rax, guest(number));
            } else if (index < kCombinations.size()) {
                out.op(kCombinations.at(index), rax, number);
            } else {
                out.shift(kShifts.at(index - kCombinations.size()), rax, number);
            }
        }
        load_in_rax_ = 0;
    }

    // Cache::hits, and Cache::fill while placement is lazy, for the line at kLine.
    void use_line() {
        const CacheLevel* const level = hardware_.hierarchy.cache(op_->cache);
        if (level == nullptr || level->config.prefetcher ||
            level->tags.tracks() == Tracks::EveryUse ||
            (level->tags.tracks() == Tracks::LastUse && !level->config.locked_lines.empty())) {
            is_possible_ = false;
            return;
        }
        std::optional<Register> now;
        for (size_t index = 0; fills_inline_ && index < kClocks.size(); ++index) {
            now = hardware_.flat_caches[index] == level ? kClocks[index] : now;
        }
        const Cache::Clock& clock = level->tags.clock();
        out.op(Op::Mov, kTime, kLastUsed, Size::Qword);
        out.op(Op::Cmp, kTime, field(kHardware, now ? &clock.inline_from : &clock.epoch),
               Size::Qword);
        out.jump_back_if(JumpIf::Below, slow_path_);
        if (now) { // Hit or fill depends on the guest's data, so the host would mispredict a
                   // branch.
            out.op(Op::Cmp, kTime, field(kHardware, &clock.epoch), Size::Qword);
            out.move_if_below(kTime, *now);
            out.increment_if_below(*now);
            out.store(kLastUsed, kTime, Size::Qword);
            ++most_fills;
        } else if (level->tags.tracks() == Tracks::LastUse) {
            out.op(Op::Mov, kTime, field(kHardware, &clock.now), Size::Qword);
            out.store(kLastUsed, kTime, Size::Qword);
            out.add(field(kHardware, &clock.now), 1);
        }
    }

    FastHardware& hardware_;
    bool fills_inline_;

    // Of the fast path that is being written.
    const MicroOp* op_ = nullptr;
    size_t slow_path_ = 0;
    bool is_possible_ = false;
    uint32_t written_ = 0; // a bit for each register
    uint8_t loads_ = 0;
    uint32_t load_in_rax_ = 0; // its number, counting from 1
};

} // namespace coldcache::x86_64
