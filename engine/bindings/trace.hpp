// The bindings for replaying a trace, and for a miss curve.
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
    const auto create = [](py::handle levels, py::handle code, py::handle data, uint64_t seed) {
        std::vector<LevelConfig> configs;
        for (const py::handle level : levels) {
            configs.push_back(read_level(level));
        }
        return std::make_unique<MissCurve>(configs, read_map(code), read_map(data), seed);
    };
    const auto add = [](MissCurve& curve, const py::array_t<Event, py::array::c_style>& events) {
        curve.hear(events.data(), events.data() + events.size());
    };
    py::class_<MissCurve>(module, "MissCurve")
        .def(py::init(create))
        .def("add", add)
        .def_readonly("misses", &MissCurve::misses);
}

inline void bind(py::module_& module) {
    bind_miss_curve(module);
    const auto create = [](py::handle machine, py::handle icache, py::handle dcache, py::handle l2,
                           uint64_t seed) {
        return std::make_unique<Replay>(
            SideConfig{read_level(icache), read_tlb(machine.attr("itlb"))},
            SideConfig{read_level(dcache), read_tlb(machine.attr("dtlb"))},
            l2.is_none() ? std::nullopt : std::optional(read_level(l2)), seed);
    };
    py::class_<Replay>(module, "Replay")
        .def(py::init(create))
        .def_readonly("fetches", &Replay::fetches)
        .def_readonly("loads", &Replay::loads)
        .def_readonly("stores", &Replay::stores)
        .def_readonly("flushes", &Replay::flushes)
        .def("count", [](const Replay& replay,
                         const std::string& name) { return replay.counts[find_count(name)]; })
        .def("tally", [](const Replay& replay, const std::string& cache) {
            const auto& side = cache == "icache" ? replay.code : replay.data;
            return describe((cache == "l2" ? replay.l2.value() : side.cache).tally);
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
        .def_readonly("shows_hex", &Reader::shows_hex)
        .def_property_readonly("ends_with_remark", &Reader::ends_with_remark);
    module.attr("MAX_TRACE_LINE_BYTES") = kMaxLineBytes;
    module.attr("MAX_TRACE_ACCESS_BYTES") = kMaxAccessBytes;
}

} // namespace coldcache::trace
