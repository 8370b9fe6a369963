"""Do the bounds and the schedule agree with a search over every choice?"""

from collections import Counter
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from coldcache.analyses.dataflow.schedule import Node, critical_path, scheduled_cycles, unit_bound
from coldcache.analyses.dataflow.units import Kind, issue_cycles

KINDS = st.sampled_from(list(Kind))


@given(st.lists(KINDS, min_size=1, max_size=8))
def test_issue_cycles_is_the_best_assignment_to_units(kinds):
    assignments = product(*(kind.units for kind in kinds))
    least_load = min(max(Counter(assignment).values()) for assignment in assignments)
    assert issue_cycles(Counter(kinds)) == -(-least_load // 2)


@st.composite
def graphs(draw):
    return [
        Node(kind, draw(st.frozensets(st.integers(0, n - 1), max_size=2)) if n else frozenset())
        for n, kind in enumerate(draw(st.lists(KINDS, min_size=1, max_size=30)))
    ]


@given(graphs())
def test_the_critical_path_is_the_longest_of_all_chains(graph):
    def longest_to(node):
        return node.kind.latency + max((longest_to(graph[need]) for need in node.needs), default=0)

    assert critical_path(graph) == max(map(longest_to, graph))


@given(graphs())
def test_no_schedule_beats_a_bound_or_loses_to_one_operation_at_a_time(graph):
    serial = sum(node.kind.latency for node in graph)
    assert max(critical_path(graph), unit_bound(graph)) <= scheduled_cycles(graph) <= serial
