"""Sends mixed requests to a daemon on loopback while killing its workers and native compilers.
Run by `make soak`.

One more client floods it all the while, on more connections than the queue has room for.

Every answer must be the right one, or a 500 that a kill accounts for. Only the flooding client may
be refused. After the first of ten rounds, the daemon's memory and descriptors must stay flat.
"""
import collections
import contextlib
import http.client
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mix
from harness import PATIENCE, Daemon, process_facts, wait_for

CLIENTS, WORKERS, ROUNDS = 8, 4, 10
QUEUE, FLOOD_CONNECTIONS = 24, 48
SECONDS_AFTER_REFUSAL = 0.2
REQUESTS_PER_CONNECTION = 250
SECONDS_BETWEEN_KILLS = 0.02
KILLS_PER_FORK_SERVER = 300
ALLOWED_GROWTH_MB = 16  # each thread's allocator keeps some of what it has freed


def children_of(pid):
    with contextlib.suppress(OSError):
        files = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for file in files for child in file.read_text().split()]
    return []


def kill_a_child(parent):
    """Process ids are soon reused here, so the victim is pinned before its parent is checked."""
    with contextlib.suppress(OSError, IndexError):
        pid = random.choice(children_of(parent))
        with open(os.pidfd_open(pid), "rb", buffering=0) as victim:
            if process_facts(pid).get("PPid") == str(parent):
                signal.pidfd_send_signal(victim.fileno(), signal.SIGKILL)
                return True
    return False


def keep_killing(daemon, kills, done):
    while not done.wait(SECONDS_BETWEEN_KILLS):
        if kills["workers"] >= KILLS_PER_FORK_SERVER * (kills["fork servers"] + 1):
            kills["fork servers"] += kill_a_child(daemon.process.pid)
        for fork_server in children_of(daemon.process.pid):
            is_native = process_facts(fork_server).get("Name") == "bagl-native"
            kills["compilers" if is_native else "workers"] += kill_a_child(fork_server)


def judge(request, answer):
    results = answer.get("results", [])
    if any(result["status"] == "internal_error" for result in results):
        return "killed"
    answer["values"] = [result.get("value") for result in results]
    if request.kind == "flood" and answer["status"] == "busy":
        return "refused"
    if all(repr(answer.get(key)) == repr(value) for key, value in request.expected.items()):
        return request.kind
    if answer["status"] == "internal_error" and "worker died" in answer["message"]:
        return "killed"
    raise AssertionError(f"{request.body[:200]} was answered {json.dumps(answer)[:500]}")


def connect(daemon, source):
    return http.client.HTTPConnection(daemon.url.removeprefix("http://"), timeout=PATIENCE,
                                      source_address=(source, 0))


def flood(daemon, seed, done):
    tally, numbers = collections.Counter(), random.Random(seed)
    with contextlib.closing(connect(daemon, "127.0.0.2")) as connection:
        while not done.is_set():
            request = mix.flood(numbers.randrange(10**9))
            connection.request("POST", request.route, request.body)
            verdict = judge(request, json.load(connection.getresponse()))
            tally[verdict] += 1
            done.wait(SECONDS_AFTER_REFUSAL if verdict == "refused" else 0)
    return tally


def converse(daemon, client, seed, count):
    tally, connection = collections.Counter(), connect(daemon, f"127.0.1.{client + 1}")
    for number, request in enumerate(mix.requests(seed, count), 1):
        connection.request("POST", request.route, request.body)
        tally[judge(request, json.load(connection.getresponse()))] += 1
        if number % REQUESTS_PER_CONNECTION == 0 or number == count:
            connection.close()
    return tally


def play_round(daemon, number, count, kills):
    done = threading.Event()
    with ThreadPoolExecutor(CLIENTS + FLOOD_CONNECTIONS + 1) as threads:
        killer = threads.submit(keep_killing, daemon, kills, done)
        flooders = [threads.submit(flood, daemon, number * FLOOD_CONNECTIONS + place, done)
                    for place in range(FLOOD_CONNECTIONS)]
        clients = [threads.submit(converse, daemon, client, number * CLIENTS + client,
                                  count // CLIENTS) for client in range(CLIENTS)]
        try:
            tally = sum((client.result() for client in clients), collections.Counter())
        finally:
            done.set()
            killer.result()
        return sum((flooder.result() for flooder in flooders), tally)


def measure_at_rest(daemon, descriptors, families):
    """Gives the memory in MB, once nothing is left over: descriptors, zombies or held bytes."""
    pid = daemon.process.pid
    daemon.await_metric("held_bytes", 0)
    wait_for(lambda: len(os.listdir(f"/proc/{pid}/fd")) == descriptors, "the descriptors to close")
    wait_for(lambda: [len(children_of(child)) for child in children_of(pid)] == families,
             "each fork server with its children")
    return int(process_facts(pid)["VmRSS"].split()[0]) / 1024


def soak(daemon, count):
    tally, kills, memory = collections.Counter(), collections.Counter(), []
    descriptors, began = len(os.listdir(f"/proc/{daemon.process.pid}/fd")), time.monotonic()
    families = [2 * WORKERS] * len(children_of(daemon.process.pid))  # half of each are spares
    for number in range(ROUNDS):
        tally += play_round(daemon, number, count // ROUNDS, kills)
        memory.append(measure_at_rest(daemon, descriptors, families))
        print(f"{tally.total():7} requests, {time.monotonic() - began:4.0f} s: "
              f"{memory[-1]:5.1f} MB, {descriptors} descriptors", flush=True)
    print(f"answers: {dict(tally)}\nkilled: {dict(kills)}")
    assert tally["killed"] <= kills["workers"] + WORKERS * kills["fork servers"], "too many 500s"
    assert tally["refused"], "the flood never filled the queue"
    assert max(memory) - memory[0] <= ALLOWED_GROWTH_MB, "the daemon's memory grew"
    logged = sum(line["method"] == "POST" for line in daemon.logged_requests())
    assert logged == tally.total(), f"the log has {logged} requests"


def main():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, "--workers", str(WORKERS), "--time-ms", "60000",
                        "--queue", str(QUEUE), "--cache-mb", "2",
                        "--body-mb", "1", "--output-mb", "1")
        try:
            soak(daemon, int(sys.argv[1]))
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
