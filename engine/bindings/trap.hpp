// The bindings through which a kernel in Python serves a system call.
#pragma once

#include "bindings/convert.hpp"

namespace coldcache {

inline void bind_trap(py::module_& module) {
    const auto read = [](Trap& trap, uint32_t address, uint32_t size) {
        std::string bytes(size, '\0');
        trap.memory.read(address, bytes.data(), size);
        trap.read.emplace_back(address, size);
        return py::bytes(bytes);
    };
    const auto write = [](Trap& trap, uint32_t address, std::string_view bytes) {
        trap.memory.write(address, bytes.data(), bytes.size());
        trap.has_written = true;
    };
    // One call for them all, since each takes about as long as the kernel's own work.
    const auto facts = [](const Trap& trap) {
        const Process& it = trap.process;
        std::array<uint32_t, kPc> registers{};
        std::copy_n(trap.task.cpu.r.begin(), kPc, registers.begin());
        return py::make_tuple(registers, trap.task.last_branch, trap.space, trap.seed, it.cycles,
                              it.calls, it.system_calls, it.is_at_mark, it.variables);
    };
    py::register_exception<Fault>(module, "BadAddressError");
    // clang-format off
    py::class_<Trap>(module, "Trap")
        .def("facts", facts)
        .def("read", read)
        .def("write", write)
        .def("zero", [](Trap& trap, uint32_t at, uint32_t size) { trap.memory.zero(at, size); })
        .def("force", [](Trap& trap, uint32_t at, uint32_t word) { trap.memory.force(at, word); })
        .def("answer", [](Trap& trap, uint32_t word) { trap.task.cpu.r[0] = word; })
        .def("set_thread", [](Trap& trap, uint32_t word) { trap.task.cpu.r[kThreadPointer] = word; })
        .def("end_call", [](Trap& trap) { trap.task.pc = kReturnAddress; });
    // clang-format on
}

} // namespace coldcache
