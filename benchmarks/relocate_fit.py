"""The matcher's weights: a conditional logit with "it is gone" as one more choice."""

import numpy as np
from relocate_data import SITE
from scipy.optimize import minimize

from rpa_agent.healing.matcher import Model, rank
from rpa_agent.healing.matcher_evidence import Evidence
from rpa_agent.model.address import Move

PRIOR = Model(Evidence(*[2.0] * len(Evidence._fields))._replace(html_name=6.0), gone=5.0)
"""Every cue counts alike, but for a field's `name`, which is what the server reads. A cue that the
data lacks (section, form) keeps this weight."""
PULL = 0.15
"""How hard each weight is pulled towards the prior."""
RIVALS = 40


def choices(case):
    """For the page with the element and the page without: the rivals' evidence, and which are right."""
    for page in (case.page, case.page_without):
        ranked = rank(case.wanted, page, Move(SITE), PRIOR)
        kept = [c for n, c in enumerate(ranked) if n < RIVALS or c.node.ref.number in case.right]
        right = [c.node.ref.number in case.right for c in kept]
        if any(right) or page is case.page_without:
            gone = [0.0] * len(Evidence._fields) + [1.0]
            yield np.array([*([*c.evidence, 0.0] for c in kept), gone]), [*right, not any(right)]


def fit(all_choices):
    evidence = np.vstack([rows for rows, _ in all_choices])
    right = np.concatenate([marks for _, marks in all_choices])
    which = np.repeat(np.arange(len(all_choices)), [len(rows) for rows, _ in all_choices])
    prior = np.array([*PRIOR.weights, PRIOR.gone])
    pull = np.array([PULL] * len(PRIOR.weights) + [0.0])

    def loss(weights):
        odds = np.exp(evidence @ weights)
        total, good = np.bincount(which, odds), np.bincount(which, odds * right)
        slope = evidence.T @ (odds / total[which] - odds * right / good[which])
        off = weights - prior
        return np.log(total / good).sum() + pull @ off**2, slope + 2 * pull * off

    # No cue may count against an element for agreeing.
    *weights, gone = minimize(loss, prior, jac=True, bounds=[(0, 20)] * len(prior)).x.round(1)
    return Model(Evidence(*map(float, weights)), float(gone))
