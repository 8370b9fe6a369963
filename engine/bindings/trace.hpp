// The bindings for replaying a trace.
#pragma once

#include <pybind11/numpy.h>

#include "bindings/convert.hpp"
#include "trace/miss_curve.hpp"
#include "trace/reader.hpp"
#include "trace/replay.hpp"

namespace coldcache::trace {

// The fields of analyses/trace/result.py's CacheMisses.
inline py::dict describe(const Tally& tally) {
    using py::literals::operator""_a;
    return py::dict("line_accesses"_a = tally.accesses, "write_arounds"_a = tally.write_arounds,
                    "misses"_a = tally.compulsory + tally.capacity + tally.conflict,
                    "compulsory"_a = tally.compulsory, "capacity"_a = tally.capacity,
                    "conflict"_a = tally.conflict);
}

inline void bind_miss_curve(py::module_& module) {
    const auto create = [](py::handle levels, uint64_t seed) {
        std::vector<LevelConfig> configs;
        for (const py::handle level : levels) {
            configs.push_back(read_level(level));
        }
        return std::make_unique<MissCurve>(configs, seed);
    };
    const auto add = [](MissCurve& curve, const py::array_t<uint32_t>& addresses,
                        const py::array_t<bool>& stores) {
        const auto address = addresses.unchecked<1>();
        const auto is_store = stores.unchecked<1>();
        for (py::ssize_t index = 0; index < std::min(address.size(), is_store.size()); ++index) {
            curve.access(address(index), is_store(index));
        }
    };
    py::class_<MissCurve>(module, "MissCurve")
        .def(py::init(create))
        .def("add", add)
        .def_readonly("misses", &MissCurve::misses);
}

inline void bind(py::module_& module) {
    bind_miss_curve(module);
    const auto create = [](py::handle icache, py::handle dcache, uint64_t seed) {
        return std::make_unique<Replay>(read_level(icache), read_level(dcache), seed);
    };
    py::class_<Replay>(module, "Replay")
        .def(py::init(create))
        .def_readonly("fetches", &Replay::fetches)
        .def_readonly("loads", &Replay::loads)
        .def_readonly("stores", &Replay::stores)
        .def_readonly("flushes", &Replay::flushes)
        .def("tally", [](const Replay& replay, const std::string& cache) {
            return describe((cache == "icache" ? replay.icache : replay.dcache).tally);
        });
    const auto read = [](Reader& reader, std::string_view text, Replay& replay) -> py::object {
        std::optional<BadLine> bad;
        {
            const py::gil_scoped_release unlocked;
            bad = reader.read(text, [&](const Record& record) { replay.apply(record); });
        }
        const auto [flaw, number, start] = bad.value_or(BadLine());
        return bad ? py::object(py::make_tuple(flaw, number, py::bytes(start))) : py::none();
    };
    py::class_<Reader>(module, "TraceReader")
        .def(py::init())
        .def("read", read)
        .def_property_readonly("format", &Reader::format_name)
        .def_readonly("output_lines", &Reader::output_lines)
        .def_readonly("has_banner", &Reader::has_banner)
        .def_property_readonly("ends_with_remark", &Reader::ends_with_remark);
    module.attr("MAX_TRACE_LINE_BYTES") = kMaxLineBytes;
    module.attr("MAX_TRACE_ACCESS_BYTES") = kMaxAccessBytes;
}

} // namespace coldcache::trace
