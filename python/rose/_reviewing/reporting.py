"""Works out a report from a task's rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rose._errors import NotFoundError
from rose._labelling.maths import auditing
from rose._models.base import Usage
from rose._prices import Prices
from rose._reviewing.periods import counts_over_time
from rose._reviewing.report import Confusion, Group, LabelShare, Report
from rose._reviewing.sheets import rows_in, sheets_of
from rose._reviewing.standing import Follower, Standing

_EXAMPLES, _MOST_LISTED = 3, 10
_UNSURE, _LINKS, _SMALLEST_GROUP = 0.5, 4, 3


def report_of(follower: Follower, prices: Sequence[float] | None) -> Report:
    known_prices, standing = Prices.of(prices), follower.standing(refits=True)
    if standing is None or not standing.is_answer.any():
        raise NotFoundError("the pool has no answers of this task to report on")
    rows = [standing.current(number) for number in np.flatnonzero(standing.is_answer).tolist()]
    sheets = sheets_of(follower.memory, rows[0].task)
    by_sheet = [list(rows_in(sheet)) for sheet in sheets]
    evidence = [said for row in rows for said in row.evidence]
    # Only a sheet tells a prompt's tokens from a reply's, which for a label are few.
    usage = sum((row.usage for sheet in by_sheet for row in sheet), Usage())
    tokens = max(sum(said.tokens or 0 for said in evidence), usage.total_tokens)
    usage += Usage(tokens - usage.total_tokens, 0)
    # A later sheet may be the same rows again.
    latest = {row.experience_id: n for n, sheet in enumerate(by_sheet) for row in sheet}
    dated = [r for n, sheet in enumerate(by_sheet) for r in sheet if latest[r.experience_id] == n]
    periods = counts_over_time(dated, {row.id: row.answer for row in rows})
    estimate = standing.accuracy()
    return Report(
        accuracy=estimate[0] if estimate else None,
        interval=estimate[1:] if estimate else None,
        rows=len(rows),
        verified=sum(row.verified for row in rows),
        audited=len(standing.audited),
        skipped=standing.skipped,
        calls=len(evidence),
        tokens=tokens,
        cost=known_prices.cost(usage) if known_prices else None,
        shares=tuple(sorted(_shares(standing, estimate is not None), key=lambda s: -s.share)),
        confusions=_confusions(standing),
        misfits=_misfits(standing),
        over_time={
            period: dict(follower.task.counted(answers).most_common())
            for period, answers in periods.items()
        },
        rows_over_time={period: sum(answers.values()) for period, answers in periods.items()},
    )


def _shares(standing: Standing, is_audited: bool) -> Iterator[LabelShare]:
    beliefs, is_open, total = standing.beliefs, standing.is_open, int(standing.is_answer.sum())
    audited = [number for number in standing.audited if beliefs.facts.is_reviewed[number]]
    foretold = standing.known.chosen(beliefs.unreviewed[audited])
    truth, given = standing.has_label[audited], standing.has_label[is_open]
    verified = standing.has_label[standing.is_answer & beliefs.facts.is_reviewed]
    for label, name in enumerate(standing.known.labels.names):
        sure = int(verified[:, label].sum())
        rows = sure + int(given[:, label].sum())
        if is_audited and audited and len(given):
            of_the_open = auditing.share_of(given[:, label], foretold[:, label], truth[:, label])
            estimate = standing.of_all(of_the_open, sure)
            yield LabelShare(name, rows, estimate[0], estimate[1:])
        else:
            yield LabelShare(name, rows, rows / total, None)


def _confusions(standing: Standing) -> tuple[Confusion, ...]:
    def only_in(answer: str, other: str) -> str:
        labels = [label for label in labels_in(answer) if label not in labels_in(other)]
        return ", ".join(labels) or "(nothing)"

    texts, labels_in = defaultdict(list), standing.known.task.labels_in
    for row in standing.rows:
        given = next((review.judged for review in row.reviews if review.judged), None)
        if row.verified and given and given != row.answer:
            texts[only_in(given, row.answer), only_in(row.answer, given)].append(row.line)
    found = (Confusion(*pair, len(own), tuple(own[:_EXAMPLES])) for pair, own in texts.items())
    return tuple(sorted(found, key=lambda confusion: -confusion.rows)[:_MOST_LISTED])


def _misfits(standing: Standing) -> tuple[Group, ...]:
    """Links the rows that are unsure, or under a label such as "other", to their like."""
    beliefs, near, count = standing.beliefs, standing.sheet.near, len(standing.rows)
    is_way_out = (standing.has_label & standing.known.is_way_out).any(axis=1)
    is_misfit = is_way_out | (beliefs.chances.max(axis=1) < _UNSURE)
    others = near.numbers[:, :_LINKS]
    is_close = near.distances[:, :_LINKS] < beliefs.learner.reach
    rows, places = np.nonzero(is_misfit[:, None] & is_misfit[others] & is_close)
    links = coo_array((np.ones(len(rows)), (rows, others[rows, places])), shape=(count, count))
    _, groups = connected_components(links, connection="strong")
    sizes, found = np.bincount(groups), []
    for group in np.argsort(-sizes, kind="stable")[:_MOST_LISTED]:
        if sizes[group] >= _SMALLEST_GROUP:
            members = np.flatnonzero(groups == group)[:_EXAMPLES]
            found.append(Group(int(sizes[group]), tuple(standing.rows[n].line for n in members)))
    return tuple(found)
