"""A command that the console started, and its output."""

from __future__ import annotations

import shlex

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from rpa_agent.console.jobs import Job
from rpa_agent.console.visit import Visit, Visiting

router = APIRouter()


def _job(visit: Visit, number: int) -> Job:
    for job in visit.jobs:
        if job.number == number:
            return job
    raise HTTPException(404, "There is no such job. The console forgets its jobs when it stops.")


@router.get("/jobs/{number}")
def job(visit: Visiting, number: int) -> Response:
    found = _job(visit, number)
    command = shlex.join(["rpa", *found.arguments])
    return visit.page("job.html", job=found, command=command, section=found.subject[0])


@router.post("/jobs/{number}/stop")
def stop(visit: Visiting, number: int) -> Response:
    _job(visit, number).stop()
    return visit.go("jobs", number)
