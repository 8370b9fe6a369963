// The port of an instruction that has its effect as it is timed.
#pragma once

#include "core/step.hpp"

namespace coldcache {

class LivePort : public Port {
  public:
    // A step with its type hidden, so that the instructions' meaning is compiled only once.
    struct AnyStep {
        virtual ~AnyStep() = default;

        virtual Access access(DataAccess it) = 0;
        virtual void next_piece() = 0;
        virtual void note_device_store() = 0;
    };

    LivePort(Hardware& hardware, Task& task, Recorder* recorder, const Instruction& in)
        : Port(hardware, task, recorder), in_(in) {}

    [[nodiscard]] bool is_skipped() const { return condition_holds(in_, task.cpu) == 0; }
    [[nodiscard]] uint32_t steps() const { return operand_word(in_, task, hardware.config.timing); }
    [[nodiscard]] uint32_t operand_hash() const { return steps(); }

    uint32_t target() {
        hardware.check_branch_target(task.cpu.get(kPc));
        task.last_branch = task.pc;
        return task.cpu.get(kPc);
    }

    template <typename Step>
    void perform(Step& step) {
        struct Hidden final : AnyStep {
            explicit Hidden(Step& own) : own(own) {}

            Access access(DataAccess it) override { return own.access(it); }
            void next_piece() override { own.next_piece(); }
            void note_device_store() override { own.note_device_store(); }

            Step& own;
        } hidden(step);
        execute_with(hidden);
    }

  private:
    struct Bus;

    void execute_with(AnyStep& step);

    const Instruction& in_;
};

// The instruction at the task's pc.
inline void step(const Decoded& it, Hardware& hardware, Task& task, Recorder* recorder) {
    LivePort port(hardware, task, recorder, it.instruction);
    hardware.config.pipeline->step(it, port);
}

} // namespace coldcache
