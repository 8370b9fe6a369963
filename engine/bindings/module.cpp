// The module coldcache.engines._native. Its types are in engines/_native.pyi.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/convert.hpp"
#include "bindings/trace.hpp"
#include "isa/operations.hpp"
#include "plan/runner.hpp"

namespace py = pybind11;

namespace coldcache {
namespace {

template <typename Item>
using Array = py::array_t<Item, py::array::c_style>;

// An array of equal parts, one for each trial.
template <typename Item>
class Parts {
  public:
    Parts(Item* items, size_t size, size_t trials)
        : items_(items), part_size_(size / std::max<size_t>(trials, 1)) {}

    Cursor<Item> operator[](size_t trial) const {
        return {items_ + trial * part_size_, part_size_};
    }

  private:
    Item* items_;
    size_t part_size_;
};

// Each array has a row for each seed. Returns the fault that ended the batch, if one did.
std::optional<Fault> run_batch(Runner& runner, const Array<uint64_t>& seeds,
                               const Array<uint8_t>& data, Array<uint8_t>& outputs,
                               Array<int64_t>& counts, Array<uint32_t>& lost_lines) {
    const size_t trials = seeds.size();
    const Parts all_data(data.data(), data.size(), trials);
    const Parts all_outputs(outputs.mutable_data(), outputs.size(), trials);
    const Parts all_counts(reinterpret_cast<Counts*>(counts.mutable_data()),
                           counts.nbytes() / sizeof(Counts), trials);
    const Parts all_lost_lines(lost_lines.mutable_data(), lost_lines.size(), trials);

    const py::gil_scoped_release unlocked;
    try {
        for (size_t index = 0; index < trials; ++index) {
            runner.run({seeds.data()[index], all_data[index], all_outputs[index], all_counts[index],
                        all_lost_lines[index]});
        }
        runner.hand_on_events();
    } catch (const Fault& fault) {
        return fault;
    }
    return std::nullopt;
}

template <typename Item>
Array<Item> as_array(const std::vector<Item>& items) {
    Array<Item> copy(static_cast<py::ssize_t>(items.size()));
    std::copy(items.begin(), items.end(), copy.mutable_data()); // NumPy would go field by field
    return copy;
}

std::unique_ptr<Runner> make_runner(const Job& job, const py::object& listener) {
    const auto tell = [listener](const Recorder& recorder) {
        const py::gil_scoped_acquire locked;
        listener(as_array(recorder.events), as_array(recorder.trial_ends));
    };
    return std::make_unique<Runner>(job, listener.is_none() ? Runner::Listener() : tell);
}

void bind_faults(py::module_& module) {
    py::enum_<Cause>(module, "Cause")
        .value("UNDEFINED", Cause::Undefined)
        .value("NEEDS_ARMV4T", Cause::NeedsArmv4t)
        .value("NEEDS_ARMV5TE", Cause::NeedsArmv5te)
        .value("NEEDS_AES_INSTRUCTIONS", Cause::NeedsAesInstructions)
        .value("SYSTEM_CALL", Cause::SystemCall)
        .value("THUMB", Cause::Thumb)
        .value("WILD_FETCH", Cause::WildFetch)
        .value("WILD_LOAD", Cause::WildLoad)
        .value("WILD_STORE", Cause::WildStore)
        .value("READ_ONLY_STORE", Cause::ReadOnlyStore)
        .value("UNALIGNED", Cause::Unaligned)
        .value("RUNAWAY", Cause::Runaway)
        .value("CANCELLED", Cause::Cancelled);
    py::class_<Fault>(module, "Fault")
        .def_readonly("cause", &Fault::cause)
        .def_readonly("address", &Fault::address)
        .def_readonly("pc", &Fault::pc)
        .def_readonly("last_branch", &Fault::last_branch);
}

void bind_runner(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(Event, pc, address, cycles, kind, size, cache, miss);
    py::enum_<Method>(module, "Method")
        .value("STEPPER", Method::Stepper)
        .value("BLOCKS", Method::Blocks)
        .value("HOST_CODE", Method::HostCode);
    py::class_<Job>(module, "Job").def(py::init(&read_job)).def("cancel", [](Job& job) {
        job.is_cancelled = true;
    });
    // An array that had to be converted would take the results in place of the caller's.
    py::class_<Runner>(module, "Runner")
        .def(py::init(&make_runner), py::keep_alive<1, 2>())
        .def("run", &run_batch, py::arg("seeds"), py::arg("data"), py::arg("outputs").noconvert(),
             py::arg("counts").noconvert(), py::arg("lost_lines").noconvert())
        .def("visited", &Runner::visited)
        .def("fills", &Runner::fills)
        .def("saw_unaligned_word", &Runner::saw_unaligned_word);
}

// The fields of engines/instructions.py's class, from a decoder that refuses nothing it knows.
py::dict decode(uint32_t word) {
    using py::literals::operator""_a;
    const Instruction in = decode_arm(word, {Isa::Armv5te, true});
    const char* name = nullptr;
    Operations::visit(in.operation, [&name](auto operation) { name = operation.kName; });
    return py::dict("operation"_a = name, "length"_a = in.length, "tests"_a = in.tests,
                    "reads"_a = in.reads, "writes"_a = in.writes, "rd"_a = in.rd,
                    "rd_high"_a = in.rd_high, "rn"_a = in.rn, "rm"_a = in.rm, "rs"_a = in.rs,
                    "registers"_a = in.registers, "amount"_a = in.amount,
                    "opcode"_a = static_cast<int>(in.opcode), "is_load"_a = in.is_load,
                    "is_pre_indexed"_a = in.is_pre_indexed, "writes_back"_a = in.writes_back);
}

std::vector<std::string> policy_names() {
    std::vector<std::string> names;
    for (const auto& [name, policy] : policies()) {
        names.push_back(name);
    }
    return names;
}

} // namespace
} // namespace coldcache

PYBIND11_MODULE(_native, module) {
    coldcache::bind_faults(module);
    coldcache::bind_runner(module);
    coldcache::bind_trace(module);
    module.def("decode", &coldcache::decode);
    module.attr("COUNT_NAMES") = coldcache::kCountNames;
    module.attr("POLICIES") = coldcache::policy_names();
}
