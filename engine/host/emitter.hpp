// Host code for one micro-operation. Each piece does what its handler in core/handlers.cpp does.
#pragma once

#include "core/block.hpp"
#include "host/x86_64.hpp"

namespace coldcache {

[[nodiscard]] bool has_host_code(const MicroOp& op);

// How many lines its host code may stamp.
[[nodiscard]] unsigned most_stamps(const MicroOp& op);

class Emitter {
  public:
    Emitter(Hardware& hardware, bool stamps) : hardware_(hardware), stamps_(stamps) {}

    // Comes before the first fast path that a handler leads to.
    void enter();

    void jump_to_handler(MicroOp& op, bool follows_stamps);

    // Falls through to the next operation, or jumps back to `slow_path`, where the handler can do
    // the whole operation again.
    void fast_path(const MicroOp& op, size_t slow_path);

    x86_64::Assembler out;

  private:
    using At = x86_64::At;
    using Clock = Cache::Clock;

    template <typename Member>
    [[nodiscard]] At field(x86_64::Register base, const Member* of_hardware) const {
        const auto* const start = reinterpret_cast<const char*>(&hardware_);
        return {base, reinterpret_cast<const char*>(of_hardware) - start};
    }

    [[nodiscard]] At clock(CacheId id, uint64_t Clock::* time) const;
    [[nodiscard]] At accesses(CacheId id) const;

    void second_operand(const MicroOp& op);
    void calculate(const MicroOp& op, x86_64::Op operation);
    void load(const MicroOp& op, uint32_t size);
    void load_multiple(const Instruction& in);
    void read(uint8_t destination, uint32_t size, CacheId id);
    void require_stamp(At earliest);
    void access(CacheId id);
    void hit_minicache();

    Hardware& hardware_;
    bool stamps_;
    size_t slow_path_ = 0;
};

} // namespace coldcache
