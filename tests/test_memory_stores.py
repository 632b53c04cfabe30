"""The same tests run on SQLite, and on PostgreSQL when COVE_TEST_POSTGRES holds its URL."""

import asyncio
import gc
import json
import multiprocessing
import os
import pickle
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from memory_models import (
    ONE_CALL,
    PROMPT,
    Habit,
    Rating,
    calls_needed,
    fail_many,
    fumbler,
    hints_in,
    run_many,
)

from cove_core import Cove, CoveError, Memory, Policy, ScriptedModel
from cove_core.memory import counts, database, pools, store

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def connect(location):
    if "://" not in location:
        return closing(sqlite3.connect(location, isolation_level=None))
    import psycopg

    return psycopg.connect(location, autocommit=True)


def sql(location, statement):
    with connect(location) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def postgres():
    if not (url := os.environ.get("COVE_TEST_POSTGRES")):
        pytest.skip("COVE_TEST_POSTGRES does not name a server")
    schema = f"test_{uuid.uuid4().hex}"
    sql(url, f"CREATE SCHEMA {schema}")
    yield f"{url}?options=-csearch_path%3D{schema}"
    sql(url, f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "cove.db")


@pytest.fixture(params=["path", "postgres"])
def location(request):
    return request.getfixturevalue(request.param)


@contextmanager
def locked(location):
    with connect(location) as connection:
        connection.execute("BEGIN; LOCK cove_counts" if "://" in location else "BEGIN EXCLUSIVE")
        yield
        connection.execute("ROLLBACK")


def python(code, *arguments):
    search_path = os.pathsep.join(map(str, Path(__file__).parents[:2]))
    command = [sys.executable, "-c", f"import sys; from memory_models import *\n{code}", *arguments]
    environment = {**os.environ, "PYTHONPATH": search_path}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def answer_arrives(memory):
    return run_many(fumbler(), memory, 1)[0].unwrap() == Rating(stars=4, score=8)


def test_a_new_process_needs_one_call_where_the_first_needed_two(location):
    assert calls_needed(location, 1) == [2]
    output, _ = python("print(calls_needed(sys.argv[1], 40))", location).communicate()
    assert json.loads(output).count(1) >= 36


def test_a_useless_hint_stays_retired_for_the_next_process(location):
    fail_many(location, 70)
    assert [hint.status for hint in Memory(location).hints()] == ["retired"]
    assert hints_in(Cove(Habit(), memory=location).prepare(PROMPT, schema=Rating)) == ""


def test_another_memory_on_the_store_sees_a_failure_at_once(location):
    reader = Cove(Habit(), memory=location)
    assert hints_in(reader.prepare(PROMPT, schema=Rating)) == ""
    fail_many(location, 1)
    assert "stars" in hints_in(reader.prepare(PROMPT, schema=Rating))
    Memory(location).forget()
    assert hints_in(reader.prepare(PROMPT, schema=Rating)) == ""


def test_reads_come_from_a_cache_until_it_expires(location, monkeypatch):
    monkeypatch.setattr(store, "CACHE_SECONDS", 1_000)
    cove = Cove(Habit(), memory=location)
    fail_many(cove.memory, 1)
    sql(location, "DELETE FROM cove_counts")
    assert "stars" in hints_in(cove.prepare(PROMPT, schema=Rating))
    monkeypatch.setattr(store, "CACHE_SECONDS", 0)
    assert hints_in(cove.prepare(PROMPT, schema=Rating)) == ""


def test_namespaces_are_apart(location):
    ours, theirs = Memory(location, namespace="ours"), Memory(location, namespace="theirs")
    fail_many(ours, 2)
    assert calls_needed(theirs, 1) == [2]
    theirs.forget()
    assert (ours.runs(), theirs.runs()) == (2, 0)


@needs_fork
def test_eight_processes_on_a_new_store_lose_no_count(location):
    # Leaving the block terminates the workers, so nothing may wait for their exit.
    with multiprocessing.get_context("fork").Pool(8) as pool:
        pool.starmap(fail_many, [(location, 40)] * 8, chunksize=1)
    memory = Memory(location)
    assert (memory.runs(), memory.hints()[0].occurrences) == (320, 320)


@needs_fork
@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="it lists a process's open files")
def test_no_connection_to_a_busy_file_crosses_a_fork(path):
    def inherits_the_file():
        names = (os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd"))
        os._exit(any(name.startswith(str(path)) for name in names))

    memory, fork = Memory(path), multiprocessing.get_context("fork")
    children = [fork.Process(target=inherits_the_file) for _ in range(20)]
    with ThreadPoolExecutor() as threads:
        busy = threads.submit(fail_many, memory, 200)
        for child in children:
            child.start()
            child.join()
        busy.result()
    assert [child.exitcode for child in children] == [0] * 20


@needs_fork
def test_a_memory_in_use_can_be_forked(location):
    memory, fork = Memory(location), multiprocessing.get_context("fork")
    fail_many(memory, 5)
    workers = [fork.Process(target=fail_many, args=(memory, 25)) for _ in range(4)]
    with ThreadPoolExecutor() as threads:
        busy = threads.submit(fail_many, memory, 100)
        for worker in workers:
            worker.start()
        busy.result()
    memory.close()  # the children must not depend on their parent's connection
    for worker in workers:
        worker.join(60)
    assert [worker.exitcode for worker in workers] == [0] * 4
    assert memory.runs() == 205


@needs_fork
def test_a_killed_writer_leaves_all_that_it_committed(location):
    def write(memory, done):
        while True:
            fail_many(memory, 1)
            done.value += 1

    fork, rng, total = multiprocessing.get_context("fork"), random.Random(1), 0
    for _ in range(6):
        done = fork.Value("i", 0, lock=False)
        writer = fork.Process(target=write, args=(Memory(location), done))
        writer.start()
        time.sleep(rng.uniform(0, 0.3))
        writer.kill()
        writer.join()
        with Memory(location) as memory:
            runs, seen = memory.runs(), sum(hint.occurrences for hint in memory.hints())
        assert runs - total - done.value in (0, 1)
        assert seen == runs
        total = runs


def test_threads_and_tasks_lose_no_count(location):
    cove = Cove(ScriptedModel([]), memory=location)

    async def tasks():
        await asyncio.gather(*(cove.aobserve(PROMPT, "{}", schema=Rating) for _ in range(64)))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: asyncio.run(tasks()), range(4)))
    memory = Memory(location)
    assert (memory.runs(), {hint.occurrences for hint in memory.hints()}) == (256, {256})


def test_a_pickled_cove_writes_to_the_same_store(location):
    cove = Cove(fumbler(), memory=Memory(location, namespace="shop"))
    cove.run(PROMPT, schema=Rating)
    assert len(pickle.loads(pickle.dumps(cove)).run(PROMPT, schema=Rating).calls) == 1
    assert cove.memory.runs() == 2


async def test_the_event_loop_never_touches_the_database(location, monkeypatch):
    threads, open_ = set(), database.Database._open

    def spy(self, connection, create):
        threads.add(threading.current_thread())
        return open_(self, connection, create)

    monkeypatch.setattr(database.Database, "_open", spy)
    cove = Cove(fumbler(), memory=location)
    for _ in range(3):
        await cove.arun(PROMPT, schema=Rating)
    assert threads
    assert threading.current_thread() not in threads


def test_a_locked_store_is_logged_once_and_catches_up(location, caplog, monkeypatch):
    monkeypatch.setattr(pools, "TIMEOUT_SECONDS", 0.5 if "://" not in location else 1)
    monkeypatch.setattr(store, "CACHE_SECONDS", 1_000)
    memory = Memory(location)
    run_many(Habit(), memory, 1)
    with locked(location):
        assert calls_needed(memory, 3) == [2, 1, 1]
    assert caplog.text.count("cannot be used") == 1
    memory.flush()
    assert Memory(location).runs() == 4


@needs_fork
def test_counts_that_a_lock_held_back_are_written_when_a_worker_ends(path, monkeypatch):
    def work():
        with locked(path):
            fail_many(memory, 3)

    monkeypatch.setattr(pools, "TIMEOUT_SECONDS", 0.1)
    memory = Memory(path)
    fail_many(memory, 1)
    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join(60)
    assert memory.runs() == 4


def test_a_store_that_refuses_writes_still_gives_its_hints(location, caplog):
    fail_many(location, 1)
    if "://" in location:
        location += "%20-cdefault_transaction_read_only%3Don"
    else:  # a later write version in the header makes the file read-only, even for root
        gc.collect()
        with open(location, "r+b") as file:
            file.seek(18)
            file.write(b"\x03")
    assert calls_needed(location, 2) == [1, 1]
    assert "readonly" in caplog.text.replace("-", "")


@pytest.mark.parametrize("damage", ["byte", "text", "page", "cut"])
def test_a_corrupt_store_is_logged_and_left_as_it_is(path, caplog, damage):
    with Memory(path) as memory:
        fail_many(memory, 1)
    gc.collect()  # SQLite folds its log into the file once the last cursor has gone
    whole = Path(path).read_bytes()
    content = {
        "byte": b"x",
        "text": b"my notes\n" * 500,
        "page": whole[:-4096] + b"\xff" * 4096,
        "cut": whole[:-4096],
    }[damage]
    Path(path).write_bytes(content)
    with Memory(path) as memory:
        assert answer_arrives(memory)
        with pytest.raises(CoveError, match=r"cove\.db"):
            memory.forget()
    assert "cannot be used" in caplog.text
    assert Path(path).read_bytes() == content


def test_a_store_from_a_newer_version_is_left_as_it_is(location, caplog):
    running = Memory(location)
    fail_many(running, 1)
    sql(location, "UPDATE cove_format SET version = 99")
    before = sorted(sql(location, "SELECT * FROM cove_counts"))
    for memory in (running, Memory(location)):
        assert answer_arrives(memory)
        memory.close()
    assert "newer version" in caplog.text
    assert sorted(sql(location, "SELECT * FROM cove_counts")) == before


@needs_fork
def test_eight_writers_lose_nothing_when_one_is_killed(location):
    def write(done, runs):
        memory = Memory(location)
        while done.value < runs:
            fail_many(memory, 1)
            done.value += 1
        memory.close()

    fork = multiprocessing.get_context("fork")
    tallies = [fork.Value("i", 0, lock=False) for _ in range(8)]
    quotas = zip(tallies, [float("inf"), *[20] * 7], strict=True)
    victim, *others = writers = [fork.Process(target=write, args=quota) for quota in quotas]
    for writer in writers:
        writer.start()
    while victim.is_alive() and tallies[0].value < 3:
        time.sleep(0.01)
    victim.kill()
    for writer in writers:
        writer.join(60)
    assert [writer.exitcode for writer in others] == [0] * 7
    with Memory(location) as memory:
        assert memory.runs() - sum(tally.value for tally in tallies) in (0, 1)
        assert memory.hints()[0].occurrences == memory.runs() >= 143


def test_a_format_1_store_opens_whole_and_takes_new_runs(location, tmp_path):
    saved = Path(__file__).with_name("fixtures") / "format-1"
    # That release ran the same statements on both databases, so one dump serves for each.
    with connect(shutil.copy(saved / "memory.sqlite", str(tmp_path))) as old:
        for statement in list(old.iterdump())[1:-1]:
            sql(location, statement)
    with Memory(location) as memory, Memory() as imported:
        imported.import_json((saved / "memory.json").read_text())
        assert memory.export_json() == imported.export_json()
        fail_many(memory, 1)
    assert Memory(location).runs() == 3


def test_an_older_store_is_migrated_with_its_counts(location, monkeypatch):
    with Memory(location) as memory:
        fail_many(memory, 2)
    step = ["ALTER TABLE cove_counts ADD COLUMN note TEXT"]
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, step])
    assert Memory(location).runs() == 2
    assert sql(location, "SELECT DISTINCT version, note FROM cove_format, cove_counts") == [
        (2, None)
    ]


def test_a_missing_folder_is_logged(tmp_path, caplog):
    assert answer_arrives(tmp_path / "nowhere" / "cove.db")
    assert "nowhere" in caplog.text


def test_nothing_is_created_before_there_is_something_to_keep(tmp_path):
    cove = Cove(Habit(), memory=tmp_path / "cove.db")
    cove.prepare(PROMPT, schema=Rating)
    assert cove.memory.hints() == []
    assert list(tmp_path.iterdir()) == []


def test_a_file_with_tables_of_its_own_keeps_them_and_its_settings(path):
    sql(path, "CREATE TABLE orders AS SELECT 7 AS id")
    assert calls_needed(path, 1) + calls_needed(path, 1) == [2, 1]
    assert sql(path, "SELECT id FROM orders") == [(7,)]
    assert sql(path, "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.parametrize(
    "address",
    [
        "me:tulip77@127.0.0.1:{}/db",
        "me:tulip%4077@127.0.0.1:{}/db",
        "me:tulip77@127.0.0.1:{}x/db",
        "me@127.0.0.1:{}/db?password=tulip77",
        "me:tulip77@127.0.0.1:{}/db?tulip77=1",
    ],
)
def test_an_unreachable_server_is_logged_without_its_password(address, caplog):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        with Memory("postgresql://" + address.format(refusing.getsockname()[1])) as memory:
            assert answer_arrives(memory)
            with pytest.raises(CoveError) as raised:
                memory.hints()
    assert "127.0.0.1" in caplog.text
    error = "".join(traceback.format_exception(raised.value))
    assert "tulip" not in caplog.text + error + repr(memory)


def test_a_password_with_an_at_sign_is_blanked_in_pieces():
    location = store.Location.parse("postgres://me:red@tulip@db/shop")
    assert location.scrub('no host "tulip@db"') == 'no host "***@db"'
    assert str(location) == "postgresql://db/shop"


def test_a_dropped_connection_is_opened_again(postgres, caplog, monkeypatch):
    monkeypatch.setattr(store, "CACHE_SECONDS", 0)
    gc.collect()  # the broken stores of other tests log as they go
    caplog.clear()
    name = uuid.uuid4().hex
    memory = Memory(f"{postgres}&application_name={name}")
    fail_many(memory, 1)
    ours = f"FROM pg_stat_activity WHERE application_name = '{name}'"
    assert sql(postgres, f"SELECT pg_terminate_backend(pid, 5000) {ours}") == [(True,)]
    fail_many(memory, 1)
    assert (Memory(postgres).runs(), caplog.text) == (2, "")


def test_no_text_of_a_prompt_a_source_or_a_reply_is_kept(location, tmp_path):
    prompt, source = "Extract the zanzibar details as JSON.", "Shop: Quokka Ltd\nTotal: 4471.25"
    replies = ['{"stars": "Quokka", "quokka": 1}', '{"quokka": 4471.25}', "It is Quokka Ltd."]
    with Memory(location) as memory:
        cove = Cove(ScriptedModel([]), memory=memory, policy=ONE_CALL)
        for reply in replies * 4:
            for schema in (None, Rating, dict[str, int]):
                report = cove.observe(prompt, reply, schema=schema, context=source)
                cove.feedback(report, correction={"Quokka Ltd": "zanzibar"})
                inline = cove.observe(f"{prompt}\n\n{source}", "Quokka Ltd", schema=schema)
                cove.feedback(inline, correct=False)
    kept = repr(sql(location, "SELECT topic, entry FROM cove_counts")).encode()
    kept += b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"structure" in kept
    for secret in (b"zanzibar", b"quokka", b"4471.25"):
        assert secret not in kept.lower()


@pytest.mark.parametrize("stored", [False, True])
def test_one_off_prompts_cannot_fill_the_memory_or_push_out_a_lesson(location, stored, monkeypatch):
    monkeypatch.setattr(counts, "MAX_ENTRIES", 100)
    monkeypatch.setattr(database, "_ROWS_BETWEEN_PRUNINGS", 10)
    cove = Cove(Habit(), memory=location if stored else None)
    fail_many(cove.memory, 2)
    for length in range(1, 60):
        cove.observe(f"Is {'x' * length} in stock?", "Ann has 12.", context="Ann has 12.")
    assert len(json.loads(cove.memory.export_json())["counts"]) <= 110
    assert "stars" in hints_in(cove.prepare(PROMPT, schema=Rating))


def test_an_export_moves_a_memory_between_stores(location):
    source, target = Memory(), Memory(location)
    calls_needed(source, 30)
    for _ in range(2):
        target.import_json(source.export_json())
    assert Memory(location).export_json() == source.export_json()
    target.forget(field="score")
    assert len(target.hints()) == 1
    target.forget(model="habit", field="stars")
    assert (target.hints(), target.runs()) == ([], 30)


def test_the_default_memory_does_not_import_a_database_library():
    output, _ = python("fail_many(None, 2); print('sqlalchemy' in sys.modules)").communicate()
    assert output == "False\n"


async def test_a_frozen_store_holds_no_run_and_loses_no_count(path, monkeypatch):
    thawed, read = threading.Event(), database.Database.read
    monkeypatch.setattr(database.Database, "read", lambda *asked: thawed.wait() and read(*asked))
    cove = Cove(Habit(), memory=path, policy=Policy(max_seconds=5))
    try:
        assert cove.run(PROMPT, schema=Rating).ok
        assert all(await asyncio.gather(*(cove.arun(PROMPT, schema=Rating) for _ in range(40))))
    finally:
        thawed.set()
    assert cove.memory.runs() == 41


def test_namespaces_share_their_connections(postgres):
    name = uuid.uuid4().hex
    memories = [Memory(f"{postgres}&application_name={name}", namespace=str(n)) for n in range(12)]
    for memory in memories:
        fail_many(memory, 1)
    [(count,)] = sql(
        postgres, f"SELECT count(*) FROM pg_stat_activity WHERE application_name = '{name}'"
    )
    assert count <= 2


def test_a_store_in_a_read_only_folder_gives_its_hints(path, monkeypatch):
    with Memory(path) as memory:
        fail_many(memory, 1)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    assert "stars" in hints_in(Cove(Habit(), memory=path).prepare(PROMPT, schema=Rating))
    assert os.listdir(os.path.dirname(path)) == ["cove.db"]


def test_runs_go_to_the_file_that_has_replaced_the_store(path):
    fail_many(memory := Memory(path), 1)
    for file in Path(path).parent.iterdir():
        file.unlink()
    fail_many(memory, 5)
    assert sql(path, "SELECT amount FROM cove_counts WHERE entry = '[\"runs\"]'") == [(5,)]
