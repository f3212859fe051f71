"""A Celery application, for ../apps_test.go, which describes its steps and jobs."""

import json
import os
import sys
import time

from celery import Celery
from redis import Redis

url = f"redis://127.0.0.1:{os.environ['PORT']}"
app = Celery("jobs", broker=url, backend=url)
app.conf.result_extended = True  # records the retries
redis = Redis.from_url(url)


def now_ms():
    return time.time_ns() // 1_000_000


@app.task(bind=True, name="square", acks_late=True, max_retries=2, default_retry_delay=0.1)
def square(task, job):
    redis.rpush(f"starts:{job['id']}", now_ms())
    if task.request.retries < job["failures"]:
        raise task.retry(exc=RuntimeError("not this time"))
    return job["number"] ** 2


def enqueue(jobs):
    for job in jobs:
        redis.set(f"enqueued:{job['id']}", now_ms())
        square.apply_async([job], task_id=job["id"], countdown=job["delayMs"] / 1000)


def work(_):
    app.worker_main(["worker", "--pool=solo"])


def collect(jobs):
    for job in jobs:
        result = app.AsyncResult(job["id"])
        outcome = result.get(propagate=False)
        print(f"{result.retries + 1}: {outcome}")


{"enqueue": enqueue, "work": work, "collect": collect}[sys.argv[1]](json.loads(sys.argv[2]))
