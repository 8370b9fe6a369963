// A single-issue core. Stepper defines what it does, and FastCore gives the same results sooner.
#pragma once

#include "core/coverage.hpp"
#include "core/hardware.hpp"
#include "core/recorder.hpp"
#include "core/task.hpp"

namespace coldcache {

class Core {
  public:
    virtual ~Core() = default;

    virtual Hardware& hardware() = 0;

    // Runs until the task returns, or to the end of the instruction that uses up `cycles`.
    // `recorder` and `coverage` may be null.
    Counts run(Task& task, uint64_t cycles, Recorder* recorder, Coverage* coverage);

  private:
    virtual void run_until(uint64_t until, Task& task, Recorder* recorder, Coverage* coverage) = 0;
};

} // namespace coldcache
