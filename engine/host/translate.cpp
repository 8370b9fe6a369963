#include "host/translate.hpp"

#include <utility>

#include "host/emitter.hpp"

namespace coldcache {
namespace {

#if defined(__x86_64__) && defined(__linux__)
constexpr bool kIsHostSupported = true;
#else
constexpr bool kIsHostSupported = false;
#endif

} // namespace

// A run is a row of fast paths. Only a handler leads into one, and it ends in a jump to a handler.
ExecutableMemory translate(std::vector<MicroOp>& ops, Hardware& hardware, bool stamps) {
    if (!kIsHostSupported) {
        return nullptr;
    }
    Emitter emitter(hardware, stamps);
    const std::vector<uint8_t>& code = emitter.out.code;
    const auto starts_run = [&](size_t index) {
        return index == 0 || !has_host_code(ops[index - 1]);
    };
    std::vector<bool> follows_stamps(ops.size());
    std::vector<size_t> slow_paths;
    for (size_t index = 0; index < ops.size(); ++index) {
        follows_stamps[index] =
            most_stamps(ops[index]) != 0 || (!starts_run(index) && follows_stamps[index - 1]);
        slow_paths.push_back(code.size());
        emitter.jump_to_handler(ops[index], follows_stamps[index]);
    }
    std::vector<size_t> entries;
    for (size_t index = 0; index < ops.size(); ++index) {
        entries.push_back(code.size());
        if (!has_host_code(ops[index])) {
            emitter.jump_to_handler(ops[index], follows_stamps[index]);
            continue;
        }
        if (starts_run(index)) {
            emitter.enter();
        }
        emitter.fast_path(ops[index], slow_paths[index]);
    }
    // A slow path comes back in the middle of a run.
    for (size_t index = 0; index < ops.size(); ++index) {
        if (stamps && has_host_code(ops[index]) && !starts_run(index)) {
            const size_t fast_path = std::exchange(entries[index], code.size());
            emitter.enter();
            emitter.out.jump_back(fast_path);
        }
    }
    ExecutableMemory memory = make_executable(code);
    for (size_t index = 0; memory != nullptr && index < ops.size(); ++index) {
        if (has_host_code(ops[index])) {
            ops[index].handler = reinterpret_cast<Handler>(memory.get() + entries[index]);
        }
    }
    return memory;
}

} // namespace coldcache
