// Runs the trials of a plan, one after another, on one thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "core/core.hpp"
#include "plan/process.hpp"
#include "taint/tracker.hpp"

namespace coldcache {

// They give the same results, each sooner than the one before.
enum class Method : uint8_t { Stepper, Blocks, HostCode };

// All the runners of a job share it.
struct Job {
    Method method = Method::HostCode;
    MachineConfig machine;
    Program workload;
    std::optional<Program> polluter;
    AddressMap polluters_code, polluters_data, polluters_places;
    uint64_t max_instructions = 0; // in one call
    bool counts_fills = false;
    bool profiles = false;
    std::optional<Question> question; // for a tainted run
    mutable std::atomic<uint64_t> profiled_instructions = 0;
    std::atomic<bool> is_cancelled = false;
};

// Part of a caller's array, used up from the front.
template <typename Item>
struct Cursor {
    Item* next = nullptr;
    size_t left = 0;

    [[nodiscard]] Item* peek(size_t count) const {
        if (count > left) {
            throw std::out_of_range("the plan does not fit the arrays that it was given");
        }
        return next;
    }

    Item* take(size_t count) {
        Item* const taken = peek(count);
        next += count;
        left -= count;
        return taken;
    }
};

struct Trial {
    uint64_t seed = 0;
    Cursor<const uint8_t> data;
    Cursor<uint8_t> output;
    Cursor<Counts> rows;
    Cursor<uint32_t> lost_lines;
};

class TaintCore;

class Runner {
  public:
    // Is given the events so far whenever they are many, so that no log grows with the run.
    using Listener = std::function<void(const Recorder&)>;

    // With no listener, no event is logged.
    Runner(const Job& job, Listener listener, Kernel kernel);

    // Serving one takes about as long as simulating this many instructions.
    static constexpr uint64_t kInstructionsInASystemCall = 4000;

    // Throws a Fault, after which this runner is of no further use.
    void run(const Trial& trial);
    void hand_on_events();

    [[nodiscard]] const auto& visited() const { return coverage_.visited; }
    [[nodiscard]] const Fills& fills() const { return fills_; }
    [[nodiscard]] const auto& profile() const { return profile_.by_pc; }
    [[nodiscard]] bool read_a_dead_counter() const {
        return hardware_.devices.has_read_a_dead_counter;
    }
    [[nodiscard]] bool saw_unaligned_word() const { return hardware_.saw_unaligned_word; }

    std::vector<Answer> answers; // one for each trial, if the job has a question

  private:
    // Where a polluter stopped.
    struct Paused {
        AddressSpace space;
        Process process;
        size_t next_step = 0;
        const steps::Call* call = nullptr; // in progress
        Task task{};
    };

    void run_prologues();
    void perform(const steps::Steps& steps);
    void perform(const steps::Step& step);
    uint32_t value_of(const steps::Operand& operand);
    Tracker* tracker();
    Tracker::Held taint_of(const steps::Operand& operand);
    void track(const steps::Step& step);
    Task start(const steps::Call& call);
    void call(const steps::Call& call);
    Counts run(Task& task, uint64_t cycles, const Watchers& watchers = {});
    Counts run_measured(Task& task, uint64_t cycles);
    bool goes_on(Task& task);
    [[noreturn]] void stop(Cause cause, const Task& task);
    void switch_context();
    void change_process();
    void pollute(uint64_t cycles);
    [[nodiscard]] Counts& row() const { return *trial_.rows.peek(1); }

    const Job& job_;
    std::unique_ptr<Core> core_;
    Hardware& hardware_;
    TaintCore* tainted_; // the same core, or null
    std::vector<Tracker::Held> variables_taint_;
    Listener listener_;
    Kernel kernel_;
    Recorder recorder_;
    Coverage coverage_;
    Profile profile_;
    Fills fills_;
    Process workload_;
    std::unique_ptr<Paused> polluter_;
    Process* process_ = &workload_; // that is running
    bool has_started_ = false;

    Trial trial_;
    uint32_t switches_ = 0;
    uint64_t measured_cycles_ = 0;
    uint64_t next_tick_ = 0; // in measured cycles
    std::pair<Process::Mark, Cursor<const uint8_t>> mark_;
};

} // namespace coldcache
