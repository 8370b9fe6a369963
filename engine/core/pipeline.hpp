// A pipeline as the rest of the engine sees it. pipelines/model.hpp makes one from a model.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace coldcache {

struct Decoded;
struct Hardware;
struct Task;
class LivePort;
class TracePort;
class LearningPort;
class TimingRules;

class Pipeline {
  public:
    virtual ~Pipeline() = default;

    // Before each run of a task.
    virtual void resume(Task& task, Hardware& hardware) const = 0;

    // The first two take one instruction, and the last as many as the port has.
    virtual void step(const Decoded& it, LivePort& port) const = 0;
    virtual void step(const Decoded& it, LearningPort& port) const = 0;
    virtual void replay(TracePort& port) const = 0;

    // Adds the task's state to a key, with its times counted from now. False if it is too rare a
    // one to remember.
    virtual bool pack(const Task& task, const Hardware& hardware, std::string& key) const = 0;
    virtual void unpack(std::string_view key, const Hardware& hardware, Task& task) const = 0;

    [[nodiscard]] virtual const TimingRules& rules() const = 0;
};

// By their names in machine files.
inline std::map<std::string, const Pipeline*>& pipelines() {
    static std::map<std::string, const Pipeline*> all;
    return all;
}

} // namespace coldcache
