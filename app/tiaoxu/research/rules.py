"""The rules of a model's tables that a decoder can apply to a text."""

from collections.abc import Iterator
from itertools import count

from tiaoxu.decoders import glue
from tiaoxu.decoders.syntactic import SyntacticDecoder
from tiaoxu.engine.cache import Values
from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.inputs import InputToken
from tiaoxu.engine.plan import Plan
from tiaoxu.engine.system import System
from tiaoxu.engine.tokenized import named_values
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.job import Job
from tiaoxu.syntax.fragments import GAP

type _Rule = tuple[int, int]  # a grammar, and a number in it


def _matched(executor: PlanExecutor, plan: Plan) -> Iterator[_Rule]:
    """Those on the edges of a plan's graphs, before any pruning."""
    system = executor.planner.system
    for part in plan.parts:
        if isinstance(part, Plan):
            yield from _matched(executor, part)
    if plan.constraints.joins:
        return
    inputs = [
        InputToken(part.start, part.end, options=executor.carry_out(part, Values()))
        if isinstance(part, Plan)
        else part
        for part in plan.parts
    ]
    tables = [glue.TABLE_GRAMMAR, *([glue.OWN_GRAMMAR] if system.settings.rules else [])]
    with system.bundle.searchers.lend() as searcher:
        for graph, grammars, _ in system.graphs(
            searcher, inputs, executor.options, plan.constraints
        ):
            nodes = graph.nodes[: graph.size[0]["nodes"]].tolist()
            for _, _, first_edge, end_edge in sorted(nodes):
                for number, first, end, *_ in graph.edges[first_edge:end_edge].tolist():
                    if number in tables:
                        grammar = grammars[number]
                        rules = grammar.ranked["rule"][first:end]
                        rules = grammar.origins[rules] if len(grammar.origins) else rules
                        yield from ((number, rule) for rule in rules.tolist())


def _described(system: System, grammar: int, rule: int) -> tuple[str, float, str]:
    """A rule's source side, its score apart from any context, and the rest of its line."""
    bundle = system.bundle
    words = bundle.source.words
    decoder = system.decoder
    if grammar == glue.OWN_GRAMMAR and isinstance(decoder, SyntacticDecoder):
        table, columns = decoder.rules, system.settings.rule_columns
        source = decoder.fragment_text(table.source_of(rule)[0], words)
    else:
        table, columns = bundle.table(system.settings.table), system.settings.columns
        variables = (f"X{number}" for number in count(1))
        symbols = table.source_of(rule)[0]
        source = " ".join(next(variables) if each == VARIABLE else words[each] for each in symbols)
    target = " ".join(
        "…" if each == GAP else f"X{-each}" if each < 0 else bundle.target.words[each]
        for each in table.target_of(rule)
    )
    features = list(zip(columns, table.features[rule].tolist(), strict=False))
    score = sum(system.weights[name] * value for name, value in features)
    return source, score, f"{target} ||| {named_values(features)} ||| {score:.6g}"


def rule_lines(job: Job, text: str, limit: int | None) -> Iterator[str]:
    """`source ||| target ||| features ||| score`: in the text's order, and for each source side
    its best `limit`."""
    executor = job.executor
    plans = executor.plans(job.sentences(text), 1)
    by_source: dict[str, list[tuple[float, str]]] = {}
    for rule in dict.fromkeys(rule for plan in plans for rule in _matched(executor, plan)):
        source, score, rest = _described(executor.planner.system, *rule)
        by_source.setdefault(source, []).append((-score, rest))
    for source, rules in by_source.items():
        yield from (f"{source} ||| {rest}" for _, rest in sorted(rules)[:limit])
